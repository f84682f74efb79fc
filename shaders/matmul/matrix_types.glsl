// Cooperative matrices of T, a 16-bit float, whose elements are spelt float16_t for either dtype.

#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require

// See native/vulkan/spirv.h for what a shader may then do with a float16_t.
#if T_IS_BFLOAT16
#pragma float16_is_bfloat16
#endif
