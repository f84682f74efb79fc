// IEEE 754 double arithmetic in integers, for devices without it. It is compiled on its own, and
// native/vulkan/float64.cpp replaces each operation on doubles by a call of a `soft_*` routine.
//
// A routine takes `const` parameters, which are passed by value. It may itself compute with
// doubles, as long as it does not lead back to itself. Drivers inline every call, so the size of
// a routine, rare branches included, is paid for at every use. That is why choices are written with
// mix(): glslang makes a branch of a `?:` or `&&` whose operands are more than names.

#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require

#include "float64/parts.glsl"
#include "float64/arithmetic.glsl"
#include "float64/conversions.glsl"
#include "float64/order.glsl"
#include "float64/formulas.glsl"
#include "float64/subgroups.glsl"

void main() {}
