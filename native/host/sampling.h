// A method of a random generator. Its small draws for a seed go straight to NumPy, which takes
// less time for one than a Python function takes to pass it on.
#pragma once

#include <span>

#include "storage/array_object.h"

namespace grilly {

class Sampling {
  public:
    // grilly/array/random/_routing.py makes `parts`.
    explicit Sampling(const py::object& parts);

    // The generator is the first argument.
    py::object call(py::handle self, std::span<PyObject* const> arguments, py::handle names);
    [[nodiscard]] std::array<py::handle, 3> references() const {
        return {body_, wants_numpy_, default_device_};
    }

  private:
    [[nodiscard]] bool is_small(std::span<PyObject* const> given, py::handle names) const;
    [[nodiscard]] Context* context_for(py::handle generator) const;
    [[nodiscard]] bool caller_wants_numpy() const;

    py::object name_;
    py::object body_;            // takes every other call
    py::object wants_numpy_;     // a dict from a calling module's name
    py::object default_device_;  // a function
    int64_t size_place_;         // -1 if each argument is an extent, or less if there is no size
    int64_t large_;              // the fewest samples that are left to the body
};

}  // namespace grilly
