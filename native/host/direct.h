// Elementwise work on data that is on the host, by one call of NumPy's inner loop: see at_hand.h.
#pragma once

#include "graph/operation.h"
#include "storage/array_object.h"

namespace grilly {

// For numbers, and for tiny arrays of one shape whose elements are evenly spaced. The result is
// the first operand if `in_place`.
py::object apply_directly(Operation& operation, std::span<const py::handle> objects, bool in_place);

// Folds all of a tiny array of float32, float64 or int64 whose elements are evenly spaced. It
// starts from `identity`, or if that is None from the first element.
py::object reduce_directly(Operation& operation, py::handle identity, const View& view);

// An operation only ever widens its operands, and that is exact by way of a Python number.
Scalar widened(DType from, char* element, DType to);

}  // namespace grilly
