// Rewrites a module for a device without float64.
#pragma once

#include "vulkan/linker.h"

namespace grilly::vulkan::ir {

bool uses_float64(const Module& module);

// Replaces each operation on doubles by calls of the `soft_*` routines of shaders/float64/, which
// it links in. Throws Error if there is no routine for one.
void call_float64_routines(Module& module, const Library& routines);

// Drivers inline every routine, so an unrolled tile of them takes minutes to compile, and gains
// little. This overrules `[[unroll]]` where that would repeat much of the functions whose ids are
// `first_routine` and above.
void keep_long_loops_rolled(Module& module, Id first_routine);

// For a module that only moves its doubles: makes them 64-bit integers, and matrices arrays.
// It also merges equal types. Throws Error if that would change a layout or a value.
void retype_float64(Module& module);

}  // namespace grilly::vulkan::ir
