// The length of a vector of two, without overflow or underflow on the way.

#include "math/estimate.glsl"
#include "math/scale.glsl"

#define DEFINE_VECTOR_SCALING(Real, Pair)                                                          \
    /* The exponent of the larger component. Scaling by its opposite makes a vector moderate. */   \
    int larger_exponent(Pair v) { return max(exponent_field(v.x), exponent_field(v.y)); }          \
                                                                                                   \
    /* v * 2^-exponent, for the exponent of a finite number. Cheaper than scale_by. */             \
    Pair without_exponent(Pair v, int exponent) {                                                  \
        return v * POWER_OF_TWO(Real, -(exponent >> 1)) *                                          \
               POWER_OF_TWO(Real, (exponent >> 1) - exponent);                                     \
    }
FOR_BOTH_PRECISIONS(DEFINE_VECTOR_SCALING)

#define HYPOT_BODY(Real, Pair)                                                                     \
    Real larger = real_from_bits(max(magnitude_bits(a), magnitude_bits(b)));                       \
    Real smaller = real_from_bits(min(magnitude_bits(a), magnitude_bits(b)));                      \
    int exponent = exponent_field(larger);                                                         \
    Pair v = without_exponent(Pair(larger, smaller), exponent);                                    \
    Real result = moderate_root(multiply_add(v.x, v.x, v.y * v.y));                                \
    result = without_exponent(Pair(result, 0.0), -exponent).x;                                     \
    /* A NaN has the largest bits, so it is `larger`. An infinity wins even against it. */         \
    result = v.y == 0.0 || !is_finite_real(larger) ? larger : result;                              \
    return isinf(smaller) ? smaller : result;

float math_hypot(float a, float b) { HYPOT_BODY(float, vec2) }
double math_hypot(double a, double b) { HYPOT_BODY(double, dvec2) }
