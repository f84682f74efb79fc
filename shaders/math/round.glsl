// Rounding to an integer. Vulkan requires the built-in roundings to be exact, but
// not to keep the sign of a zero, nor to see a subnormal.

#include "math/bits.glsl"

float math_round(float x) { return with_sign_of(roundEven(x), x); }
double math_round(double x) { return with_sign_of(roundEven(x), x); }

float math_trunc(float x) { return with_sign_of(trunc(x), x); }
double math_trunc(double x) { return with_sign_of(trunc(x), x); }

#define FLOOR_BODY(Real, Pair)                                                                     \
    bool negative_subnormal = real_to_bits(x) - SIGN_MASK(Real) - 1u < SMALLEST_NORMAL_BITS(Real); \
    return negative_subnormal ? Real(-1.0) : with_sign_of(floor(x), x);

float math_floor(float x) { FLOOR_BODY(float, vec2) }
double math_floor(double x) { FLOOR_BODY(double, dvec2) }

#define CEIL_BODY(Real, Pair)                                                                      \
    bool positive_subnormal = real_to_bits(x) - 1u < SMALLEST_NORMAL_BITS(Real);                   \
    return positive_subnormal ? Real(1.0) : with_sign_of(ceil(x), x);

float math_ceil(float x) { CEIL_BODY(float, vec2) }
double math_ceil(double x) { CEIL_BODY(double, dvec2) }

vec2 math_round(vec2 z) { return vec2(math_round(z.x), math_round(z.y)); }
dvec2 math_round(dvec2 z) { return dvec2(math_round(z.x), math_round(z.y)); }
