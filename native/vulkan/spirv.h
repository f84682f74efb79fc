// Edits to SPIR-V that GLSL cannot express.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace grilly::vulkan {

// An execution mode for floats of one width, and the capability that it needs.
struct FloatControl {
    uint32_t capability;
    uint32_t mode;
    uint32_t width;
};

// GLSL's `precise` reaches neither through function calls nor into conversions.
void forbid_contraction(std::vector<uint32_t>& words);
// glslang 13's spirv_execution_mode keeps only the last width given for a mode.
void add_float_controls(std::vector<uint32_t>& words, std::span<const FloatControl> controls);
// Makes every 16-bit float a bfloat16, which glslang 13 lacks. The module may use them only as
// zeros, in conversions and bit casts, and as the operands of cooperative matrix products.
void turn_float16_into_bfloat16(std::vector<uint32_t>& words);

}  // namespace grilly::vulkan
