// GLSL to SPIR-V, in process.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "vulkan/spirv.h"

namespace grilly::vulkan {

// Compiles a compute shader. No float operation of the result may be contracted or reordered:
// only an explicit fma() can fuse. With `#pragma float16_is_bfloat16`, float16_t stands for
// bfloat16; for `#pragma arithmetic_for_metal`, see metal.h. Throws Error with glslang's log.
//
// For a device without float64, the source ends with the line `#pragma float64_routines` and then
// the text of shaders/float64/library.glsl. The result then computes doubles with those routines.
std::vector<uint32_t> compile_glsl(const std::string& name, const std::string& source,
                                   std::span<const FloatControl> controls);

// The first compilation takes far longer than any other, to set up tables. This does that alone.
void warm_up_compiler();

// Changes whenever compile_glsl could give another result for the same source.
std::string compiler_identity();

}  // namespace grilly::vulkan
