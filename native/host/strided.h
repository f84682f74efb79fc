// One elementwise operation on small arrays in host memory, of any strides, with no Python.
//
// Plain arithmetic has loops of our own. For the rest, operands are packed and cast as NumPy
// buffers them, for one call of its inner loop.
#pragma once

#include "graph/operation.h"
#include "host/grid.h"

namespace grilly::strided {

struct Elements {
    char* first;
    DType dtype;
    const Layout* layout;  // null for a number
};

// If not, `run` declines whatever the operands.
bool can_run(const Loop& loop);

// The target has from one to `most_elements` elements, and the inputs broadcast to its shape. They
// may overlap it, unless it is new. False, with nothing written, if this takes Python.
bool run(const Loop& loop, const Elements& target, bool is_new, std::span<const Elements> inputs);

}  // namespace grilly::strided
