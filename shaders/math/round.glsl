// Rounding to an integer, keeping the sign of a zero.
//
// The built-in roundings are used only where they are emulated. On lavapipe (Mesa 26.2.3), trunc and roundEven
// leave a double above 2^24 unchanged, and roundEven takes some ties to the odd side.

#include "math/bits.glsl"

// From 2^fraction_bits on every number is an integer, so adding that much does the rounding.
#define ROUND_BODY(Real, Pair)                                                                     \
    Real shift = POWER_OF_TWO(Real, FRACTION_BITS(Real));                                          \
    return abs(x) < shift ? with_sign_of((abs(x) + shift) - shift, x) : x;

float math_round(float x) { ROUND_BODY(float, vec2) }
#if HAS_FLOAT64
double math_round(double x) { ROUND_BODY(double, dvec2) }
#else
double math_round(double x) { return roundEven(x); }
#endif
vec2 math_round(vec2 z) { return vec2(math_round(z.x), math_round(z.y)); }
dvec2 math_round(dvec2 z) { return dvec2(math_round(z.x), math_round(z.y)); }

// x and its nearest integer share a sign, so their bits compare as their magnitudes do,
// even where the hardware takes a subnormal for zero.
#define DEFINE_DIRECTED_ROUNDING(Real, Pair)                                                       \
    Real round_directed(Real x, bool away_from_zero) {                                             \
        Real nearest = math_round(x);                                                              \
        Real magnitude = abs(nearest);                                                             \
        if (away_from_zero && real_to_bits(nearest) < real_to_bits(x)) {                           \
            magnitude += 1.0;                                                                      \
        }                                                                                          \
        if (!away_from_zero && real_to_bits(nearest) > real_to_bits(x)) {                          \
            magnitude -= 1.0;                                                                      \
        }                                                                                          \
        return with_sign_of(magnitude, x);                                                         \
    }
FOR_BOTH_PRECISIONS(DEFINE_DIRECTED_ROUNDING)

float math_trunc(float x) { return round_directed(x, false); }
float math_floor(float x) { return round_directed(x, has_sign_bit(x)); }
float math_ceil(float x) { return round_directed(x, !has_sign_bit(x)); }

#if HAS_FLOAT64
double math_trunc(double x) { return round_directed(x, false); }
double math_floor(double x) { return round_directed(x, has_sign_bit(x)); }
double math_ceil(double x) { return round_directed(x, !has_sign_bit(x)); }
#else
double math_trunc(double x) { return trunc(x); }
double math_floor(double x) { return floor(x); }
double math_ceil(double x) { return ceil(x); }
#endif
