// Tiny work on the host without a visit to Python, for programs that loop over elements or rows.
//
// The bits are still NumPy's: products call the inner loops behind its `matmul` and its `dot`.
// Each declines whatever is not the common case, and the general path then runs.
#pragma once

#include "graph/expression.h"
#include "storage/array_object.h"

namespace grilly {

// For an operation that has been placed on the host. The operands have the target's shape.
bool run_inner_loop(const View& target, const Loop& loop, std::span<const Operand> operands);

// These place the work themselves, and give a null object or false if they decline, as they do
// while a listener should hear of it.
py::object multiply_small(const View& left, const View& right);
py::object take_small(const View& vector, const View& indices);
py::object select_small(const View& view, const View& mask);
bool assign_small(const View& view, const View& mask, py::handle value);

}  // namespace grilly
