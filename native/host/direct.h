// Elementwise work on tiny arrays that are on the host, without asking placement: see at_hand.h.
#pragma once

#include "graph/operation.h"
#include "storage/array_object.h"

namespace grilly {

// The result is the first operand if `in_place`.
py::object apply_directly(Operation& operation, std::span<const py::handle> objects, bool in_place);

}  // namespace grilly
