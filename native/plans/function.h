// A Python function whose steps depend only on the key of its call.
#pragma once

#include "plans/plan_cache.h"

namespace grilly {

class Function {
  public:
    explicit Function(py::object body) : body_(std::move(body)) {}

    py::object call(py::handle self, std::span<PyObject* const> arguments, py::handle names);
    [[nodiscard]] size_t count_keys() const { return cache_.size(); }
    [[nodiscard]] std::array<py::handle, 2> references() const { return {body_, shortcut}; }

    // Tried first, with the call's arguments. It gives None to decline.
    py::object shortcut = py::none();
    // Without an array, what most functions give depends on who asks.
    bool plans_without_arrays = false;

  private:
    py::object run(std::span<PyObject* const> arguments, py::handle names);

    py::object body_;
    PlanCache cache_;
};

}  // namespace grilly
