// Applies an elementwise operation to Python objects: reads them, promotes and broadcasts.
#pragma once

#include "array/array_object.h"
#include "array/operation.h"

namespace grilly {

// Whether an operator should take this object, or leave it to the object's own type.
bool is_operand(py::handle object);
bool is_scalar(py::handle object);

py::object apply_operation(Operation& operation, std::span<const py::handle> objects);
void apply_in_place(Operation& operation, ArrayObject& target, py::handle other);

}  // namespace grilly
