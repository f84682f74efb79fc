// Elementwise work on tiny arrays that are on the host, without asking placement: see at_hand.h.
#pragma once

#include "graph/operation.h"
#include "storage/array_object.h"

namespace grilly {

// The result is the first operand if `in_place`.
py::object apply_directly(Operation& operation, std::span<const py::handle> objects, bool in_place);
// target[...] = value, for a number or an array of the target's dtype.
bool assign_directly(const View& target, py::handle value);
// In C order, of an array with axes.
py::object copy_directly(const View& view);

// Folds all of a tiny array of float32, float64 or int64 whose elements are evenly spaced. It
// starts from `identity`, or if that is None from the first element.
py::object reduce_directly(Operation& operation, py::handle identity, const View& view);

}  // namespace grilly
