// Arithmetic in a form that Metal's compiler optimises, and still rounds step by step.
#pragma once

#include <cstdint>
#include <vector>

namespace grilly::vulkan {

// SPIRV-Cross turns each float `+`, `-` and `*` that may not be contracted, and each extended
// multiplication, into a call of a function that is never optimised. Its product also adds a
// positive zero, so it loses a negative one. This writes the first three as fma(b, 1, a),
// fma(b, -1, a) and fma(a, b, -0), and the last in 64 bits. The constants come from the depth of
// the grid, which is always one, so that no compiler can fold them away and then contract.
// The module must use gl_NumWorkGroups and 64-bit integers.
void rewrite_arithmetic_for_metal(std::vector<uint32_t>& words);

}  // namespace grilly::vulkan
