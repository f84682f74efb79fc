// Reductions of tiny arrays that are on the host, by NumPy's inner loops: see at_hand.h.
#pragma once

#include "graph/operation.h"
#include "storage/array_object.h"

namespace grilly {

// Folds one axis of an array in C order, or all of one whose elements are evenly spaced. It starts
// from `identity`, or if that is None from the first element.
py::object reduce_directly(Operation& operation, py::handle identity, const View& view,
                           std::optional<size_t> axis);

// These are over all of an array in C order.
py::object find_extreme_directly(const View& view, bool is_largest);
py::object norm_directly(const View& view);

}  // namespace grilly
