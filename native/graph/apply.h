// Applies an elementwise operation to Python objects: reads them, promotes and broadcasts.
#pragma once

#include "graph/operation.h"
#include "storage/array_object.h"

namespace grilly {

// Whether this is an array or a number, Grilly's, NumPy's or Python's, of a dtype that Grilly has.
bool is_operand(py::handle object);
bool is_scalar(py::handle object);

py::object apply_operation(Operation& operation, std::span<const py::handle> objects);
void apply_into(Operation& operation, ArrayObject& target, std::span<const py::handle> objects);

}  // namespace grilly
