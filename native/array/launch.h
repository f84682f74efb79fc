// Launches a kernel with arguments from Python.
#pragma once

#include "array/kernel.h"
#include "array/storage.h"

namespace grilly {

// `arguments` has a value for each of the kernel's fields. A `source` is fused into the kernel,
// pending producers included. `aligned_quads` promises that the kernel fetches quads of it only
// at multiples of four.
void launch_kernel(Kernel& kernel, int64_t workgroups, const py::dict& arguments,
                   const View* source, bool aligned_quads);

}  // namespace grilly
