// The inverse hyperbolic functions, as logarithms of pairs, which keeps the digits
// that the textbook formulas lose where the logarithm's argument is near one.

#include "math/log.glsl"
#include "math/scale.glsl"

// From 2^30 on, asinh x and acosh x are log 2x to working precision. A larger x can
// therefore be scaled down to there, and its exponent added to the logarithm.
#define LOG_LIKE_EXPONENT 30

#define DEFINE_INVERSE_HYPERBOLIC(Real, Pair)                                                      \
    /* log(x + sqrt(x^2 + addend)), for x >= 0 and an addend of 1 or -1. */                        \
    Real hyperbolic_area(Real x, Real addend) {                                                    \
        int excess = clamp(exponent_field(x) - LOG_LIKE_EXPONENT, 0, EXPONENT_BIAS(Real) - 1);     \
        Real scaled = x * POWER_OF_TWO(Real, -excess);                                             \
        Pair root = pair_root(pair_add(exact_product(scaled, scaled), addend));                    \
        return is_finite_real(x) ? log_of_pair(pair_add(root, scaled), excess) : x;                \
    }
FOR_BOTH_PRECISIONS(DEFINE_INVERSE_HYPERBOLIC)

#define ASINH_BODY(Real, Pair)                                                                     \
    Real result = with_sign_of(hyperbolic_area(abs(x), Real(1.0)), x);                             \
    return abs(x) < BY_PRECISION(Real, 1e-4, 1e-8lf) ? x : result;

float math_asinh(float x) { ASINH_BODY(float, vec2) }
double math_asinh(double x) { ASINH_BODY(double, dvec2) }

#define ACOSH_BODY(Real, Pair)                                                                     \
    Real result = hyperbolic_area(x, Real(-1.0));                                                  \
    return x < 1.0 ? REAL_NAN(Real) : result;

float math_acosh(float x) { ACOSH_BODY(float, vec2) }
double math_acosh(double x) { ACOSH_BODY(double, dvec2) }

// log((1 + x) / (1 - x)) / 2
#define ATANH_BODY(Real, Pair)                                                                     \
    Pair ratio = pair_divide(ordered_sum(Real(1.0), abs(x)), ordered_sum(Real(1.0), -abs(x)));     \
    Real result = abs(x) < 1.0 ? 0.5 * log_of_pair(ratio, 0) : REAL_NAN(Real);                     \
    result = abs(x) == 1.0 ? REAL_INFINITY(Real) : result;                                         \
    return abs(x) < BY_PRECISION(Real, 1e-4, 1e-8lf) ? x : with_sign_of(result, x);

float math_atanh(float x) { ATANH_BODY(float, vec2) }
double math_atanh(double x) { ATANH_BODY(double, dvec2) }
