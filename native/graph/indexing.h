// Indexing by integers, slices, None, Ellipsis and one mask. Other keys go to Python.
#pragma once

#include "storage/array_object.h"

namespace grilly {

py::object get_item(ArrayObject& array, py::handle key);
void set_item(ArrayObject& array, py::handle key, py::handle value);

}  // namespace grilly
