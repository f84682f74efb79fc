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
    static constexpr size_t most_arguments = 8;
    // What `size_place_` is for `rand(2, 3)`, and for `shuffle(x)`.
    static constexpr int64_t every_argument = -1;
    static constexpr int64_t no_size = -2;

    // Whether the arguments are plain or on the host, and ask for few samples.
    [[nodiscard]] bool is_small(std::span<PyObject* const> given, py::handle names) const;
    // Null if the devices disagree, or if the samples would have to be rounded.
    Context* context_for(std::span<PyObject* const> arguments);
    [[nodiscard]] py::object for_numpy(const ArrayObject& array) const;
    [[nodiscard]] bool caller_wants_numpy() const;

    py::object name_;
    py::object body_;            // takes every other call
    py::object wants_numpy_;     // a dict from a calling module's name
    py::object default_device_;  // a function
    int64_t size_place_;
    int64_t large_;  // the fewest samples that are left to the body
    bool writes_;    // to its operand
    // A cast takes as long as a draw.
    py::object last_context_object_;
    Context* last_context_ = nullptr;
};

}  // namespace grilly
