// log(e^a + e^b) = larger + log(1 + e^(smaller - larger)). Where the two terms cancel,
// the error is small against `larger` but not against the result, as in NumPy.

#include "math/exp.glsl"
#include "math/log.glsl"

#define LOGADDEXP_BODY(Real, Pair)                                                                 \
    Real larger = a > b || isnan(a) ? a : b;                                                       \
    Real smaller = a > b ? b : a;                                                                  \
    /* The gap is a pair because the exponential would magnify its rounding error. */              \
    int k;                                                                                         \
    Pair ratio = scaled_exp(exact_sum(smaller, -larger), k);                                       \
    Real result = larger + log_of_pair(pair_add(scale_by(ratio, k), Real(1.0)), 0);                \
    /* A ratio that would underflow can still matter beside a tiny `larger`. */                    \
    Real magnified = larger * POWER_OF_TWO(Real, 64) + scale_by(ratio.x, k + 64);                  \
    result = k < -64 && abs(larger) < 1.0 ? magnified * POWER_OF_TWO(Real, -64) : result;          \
    return isnan(smaller) ? smaller : (is_finite_real(larger) ? result : larger);

float math_logaddexp(float a, float b) { LOGADDEXP_BODY(float, vec2) }
double math_logaddexp(double a, double b) { LOGADDEXP_BODY(double, dvec2) }
