// Reading and writing one element that is on the host: see at_hand.h.
#pragma once

#include "storage/array_object.h"

namespace grilly {

// For a key of one integer for each axis.
py::object get_element(const View& view, py::handle key);
bool set_element(const View& view, py::handle key, py::handle value);

// Of an integer or a boolean without axes.
std::optional<int64_t> peek_integer(const View& view);

}  // namespace grilly
