// Copying, assigning and joining tiny arrays that are on the host: see at_hand.h.
#pragma once

#include "storage/array_object.h"

namespace grilly {

// Of an array with axes, if C order is also the order K.
py::object copy_directly(const View& view);
// target[...] = value, for a number or an array of the target's dtype.
bool assign_directly(const View& target, py::handle value);
// For arrays of one dtype, of which the first has that axis.
py::object join_directly(std::span<PyObject* const> parts, size_t axis);
// Along a new first axis, for arrays of one dtype and shape. Python's numbers may stand among
// float64 arrays without axes.
py::object stack_directly(std::span<PyObject* const> parts);

}  // namespace grilly
