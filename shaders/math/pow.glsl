// x^y = exp(y log |x|). The exponential magnifies the logarithm's error by up to 88
// (double: 709), so the logarithm is carried as a pair. The error before the last
// rounding stays below half an ulp, so 3^3 and 10^5 come out exact.

#include "math/exp.glsl"
#include "math/log.glsl"
#include "math/round.glsl"

#define POW_BODY(Real, Pair)                                                                       \
    /* Squares are by far the commonest powers, and the exponent is usually uniform. */            \
    [[dont_flatten]] if (y == 2.0) { return x * x; }                                               \
    Real e;                                                                                        \
    Real f = reduce_for_log(without_sign(x), e);                                                   \
    Pair logarithm = extended_log(Pair(f, 0.0), e);                                                \
    /* An infinite or NaN logarithm or product saturates, which covers most special cases. */      \
    logarithm.x = is_finite_real(e) ? logarithm.x : e;                                             \
    int k;                                                                                         \
    Real result = scaled_exp(pair_multiply(logarithm, y), k).x;                                    \
    result = scale_by(result, k);                                                                  \
    result = abs(x) == 1.0 && !isnan(y) ? Real(1.0) : result;                                      \
                                                                                                   \
    bool is_integer = math_round(y) == y;                                                          \
    bool is_odd = is_integer && math_round(0.5 * y) != 0.5 * y;                                    \
    result = is_odd ? with_sign_of(result, x) : result;                                            \
    result = has_sign_bit(x) && is_finite_real(e) && !is_integer ? REAL_NAN(Real) : result;        \
    return x == 1.0 || y == 0.0 ? Real(1.0) : result;

float math_pow(float x, float y) { POW_BODY(float, vec2) }
double math_pow(double x, double y) { POW_BODY(double, dvec2) }
