// Launches a kernel with arguments from Python.
#pragma once

#include "array/arguments.h"
#include "array/storage.h"

namespace grilly {

// `given` has a value for each field that is not preset. A `source` is fused into the kernel,
// pending producers included. `aligned_quads` promises that the kernel fetches quads of it only
// at multiples of four.
void launch_kernel(Kernel& kernel, int64_t workgroups, const Keywords& given, const View* source,
                   bool aligned_quads);

}  // namespace grilly
