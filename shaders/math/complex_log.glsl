// Complex logarithms, log |z| + i arg z. The squared modulus is a pair, so the real
// part keeps its digits near the unit circle.

#include "math/inverse_trigonometric.glsl"
#include "math/log.glsl"

#define DEFINE_COMPLEX_LOGARITHM(Real, Pair)                                                       \
    /* log |z| where z is zero or not finite, and `ordinary` elsewhere. */                         \
    Real with_log_special_cases(Real ordinary, Pair z) {                                           \
        Real result = z.x == 0.0 && z.y == 0.0 ? -REAL_INFINITY(Real) : ordinary;                  \
        result = isnan(z.x) || isnan(z.y) ? REAL_NAN(Real) : result;                               \
        return isinf(z.x) || isinf(z.y) ? REAL_INFINITY(Real) : result;                            \
    }                                                                                              \
                                                                                                   \
    /* log(z + real_tail), where the tail is what rounding left out of the real part. */           \
    Pair complex_log_with_tail(Pair z, Real real_tail) {                                           \
        int exponent = larger_exponent(z);                                                         \
        Pair v = without_exponent(z, exponent);                                                    \
        Real tail = without_exponent(Pair(real_tail, 0.0), exponent).x;                            \
        Pair norm = pair_add(pair_dot(v.x, v.x, v.y, v.y), tail * (2.0 * v.x + tail));             \
        return Pair(with_log_special_cases(0.5 * log_of_pair(norm, 2 * exponent), z),              \
                    math_atan2(z.y, z.x));                                                         \
    }                                                                                              \
                                                                                                   \
    /* x * factor, for any x. */                                                                   \
    Real times_constant(Real x, Pair factor) {                                                     \
        return is_finite_real(x) ? with_sign_of(multiply_add(x, factor.x, x * factor.y), x) : x;   \
    }
FOR_BOTH_PRECISIONS(DEFINE_COMPLEX_LOGARITHM)

vec2 math_log(vec2 z) { return complex_log_with_tail(z, 0.0); }
dvec2 math_log(dvec2 z) { return complex_log_with_tail(z, 0.0lf); }

#define COMPLEX_LOG1P_BODY(Real, Pair)                                                             \
    Pair real = exact_sum(Real(1.0), z.x);                                                         \
    Pair result = complex_log_with_tail(Pair(real.x, z.y), real.y);                                \
    /* Near zero the pair for |1 + z|^2 runs out of digits, and z - z^2/2 is enough. */            \
    Real limit = BY_PRECISION(Real, 1e-4, 4e-9lf);                                                 \
    Pair series = Pair(z.x + 0.5 * (z.y - z.x) * (z.y + z.x), with_sign_of(z.y - z.x * z.y, z.y)); \
    return abs(z.x) < limit && abs(z.y) < limit ? series : result;

vec2 math_log1p(vec2 z) { COMPLEX_LOG1P_BODY(float, vec2) }
dvec2 math_log1p(dvec2 z) { COMPLEX_LOG1P_BODY(double, dvec2) }

#define COMPLEX_REBASED_LOG_BODY(Pair, factor)                                                     \
    Pair natural = math_log(z);                                                                    \
    return Pair(times_constant(natural.x, factor), times_constant(natural.y, factor));

vec2 math_log2(vec2 z) { COMPLEX_REBASED_LOG_BODY(vec2, LOG2_E(float)) }
dvec2 math_log2(dvec2 z) { COMPLEX_REBASED_LOG_BODY(dvec2, LOG2_E(double)) }

vec2 math_log10(vec2 z) { COMPLEX_REBASED_LOG_BODY(vec2, LOG10_E(float)) }
dvec2 math_log10(dvec2 z) { COMPLEX_REBASED_LOG_BODY(dvec2, LOG10_E(double)) }
