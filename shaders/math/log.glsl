// Logarithms: x = 2^e (1 + f) with 1 + f in [sqrt(1/2), sqrt(2)), and
// log x = e ln 2 + f + (log(1 + f) - f). Subnormal operands are kept.

#include "math/odd_series.glsl"

// log(1 + f) - f. A Remez fit for the relative error of log(1 + f), 2^-25.7,
// refitted after rounding each coefficient.
float log_tail(float f) {
    float sum = multiply_add(f, -0.0766032189, 0.125480726);
    sum = multiply_add(sum, f, -0.13061738);
    sum = multiply_add(sum, f, 0.142331108);
    sum = multiply_add(sum, f, -0.166370437);
    sum = multiply_add(sum, f, 0.199999422);
    sum = multiply_add(sum, f, -0.250003457);
    sum = multiply_add(sum, f, 0.333333313);
    return f * f * multiply_add(sum, f, -0.5);
}

// With s = f / (2 + f), log(1 + f) = 2 atanh(s) and 2s = f - f^2/2 + s f^2/2.
// Written so, the error of s reaches only the smallest terms.
double log_tail(double f) {
    double s = f * reciprocal_estimate(2.0lf + f);
    double half_square = 0.5lf * f * f;
    return multiply_add(s, multiply_add(2.0lf, odd_series_excess(s * s), half_square),
                        -half_square);
}

#define DEFINE_LOGARITHM(Real, Pair)                                                               \
    /* f and e, for a positive normal x. */                                                        \
    Real reduce_near_one(Real x, out int e) {                                                      \
        UNSIGNED_OF(Real) root_half = BY_PRECISION(Real, 0x3f3504f3u, 0x3fe6a09e667f3bcdul);       \
        e = int(SIGNED_OF(Real)(real_to_bits(x) - root_half) >> FRACTION_BITS(Real));              \
        return real_from_bits(real_to_bits(x) - (UNSIGNED_OF(Real)(e) << FRACTION_BITS(Real))) -   \
               1.0;                                                                                \
    }                                                                                              \
                                                                                                   \
    /* f and e for any x. Where the logarithm is not finite, f is zero and e is its value. */      \
    Real reduce_for_log(Real x, out Real e) {                                                      \
        int exponent;                                                                              \
        Real f = reduce_near_one(x, exponent);                                                     \
        e = Real(exponent);                                                                        \
        UNSIGNED_OF(Real) bits = real_to_bits(x);                                                  \
        [[dont_flatten]] if (bits - SMALLEST_NORMAL_BITS(Real) >=                                  \
                             INFINITY_BITS(Real) - SMALLEST_NORMAL_BITS(Real)) {                   \
            /* A subnormal's bits count its units. */                                              \
            f = reduce_near_one(Real(SIGNED_OF(Real)(bits)), exponent);                            \
            e = Real(exponent - (EXPONENT_BIAS(Real) + FRACTION_BITS(Real) - 1));                  \
            e = bits >= INFINITY_BITS(Real) ? REAL_NAN(Real) : e;                                  \
            e = bits == INFINITY_BITS(Real) ? x : e;                                               \
            e = magnitude_bits(x) == 0u ? -REAL_INFINITY(Real) : e;                                \
            f = is_finite_real(e) ? f : Real(0.0);                                                 \
        }                                                                                          \
        return f;                                                                                  \
    }                                                                                              \
                                                                                                   \
    /* e times a constant's small part. An infinite e must not meet its opposite in the sum. */    \
    Real exponent_correction(Real e, Real small_part) {                                            \
        return small_part < 0.0 && isinf(e) ? Real(0.0) : e * small_part;                          \
    }                                                                                              \
                                                                                                   \
    /* log(x * 2^extra_exponent), for a pair whose first part is positive and normal. */           \
    Real log_of_pair(Pair x, int extra_exponent) {                                                 \
        int exponent;                                                                              \
        Real head = reduce_near_one(x.x, exponent);                                                \
        Pair f = ordered_sum(head, x.y * POWER_OF_TWO(Real, -min(exponent, 120)));                 \
        Real e = Real(exponent + extra_exponent);                                                  \
        Real tail =                                                                                \
            log_tail(f.x) + multiply_add(e, SHORT_LN_2(Real).y, multiply_add(-f.x, f.y, f.y));     \
        Pair sum = ordered_sum(e * SHORT_LN_2(Real).x, f.x);                                       \
        return sum.x + (sum.y + tail);                                                             \
    }                                                                                              \
                                                                                                   \
    /* log(1 + x), for a finite x above -1. */                                                     \
    Real finite_log1p(Real x) { return log_of_pair(exact_sum(Real(1.0), x), 0); }                  \
                                                                                                   \
    /* log(1 + f) + e ln 2 with about 11 extra bits. */                                            \
    Pair extended_log(Pair f, Real e) {                                                            \
        Pair s = pair_divide(f, pair_add(f, Real(2.0)));                                           \
        return pair_add(pair_multiply(LN_2(Real), e), extended_odd_series(s, Real(1.0)) * 2.0);    \
    }                                                                                              \
                                                                                                   \
    /* log(1 + f) * factor + addend */                                                             \
    Real rebased_log(Real f, Pair factor, Real addend) {                                           \
        return multiply_add(                                                                       \
            f, factor.x, multiply_add(log_tail(f), factor.x, multiply_add(f, factor.y, addend)));  \
    }
FOR_BOTH_PRECISIONS(DEFINE_LOGARITHM)

#define LOG_BODY(Real, Pair)                                                                       \
    Real e;                                                                                        \
    Real f = reduce_for_log(x, e);                                                                 \
    Real tail = log_tail(f) + exponent_correction(e, SHORT_LN_2(Real).y);                          \
    return multiply_add(e, SHORT_LN_2(Real).x, f + tail);

float math_log(float x) { LOG_BODY(float, vec2) }
double math_log(double x) { LOG_BODY(double, dvec2) }

#define LOG2_BODY(Real, Pair)                                                                      \
    Real e;                                                                                        \
    Real f = reduce_for_log(x, e);                                                                 \
    return e + rebased_log(f, LOG2_E(Real), Real(0.0));

float math_log2(float x) { LOG2_BODY(float, vec2) }
double math_log2(double x) { LOG2_BODY(double, dvec2) }

#define LOG10_BODY(Real, Pair)                                                                     \
    Real e;                                                                                        \
    Real f = reduce_for_log(x, e);                                                                 \
    Real rest = rebased_log(f, LOG10_E(Real), exponent_correction(e, SHORT_LOG10_2(Real).y));      \
    return multiply_add(e, SHORT_LOG10_2(Real).x, rest);

float math_log10(float x) { LOG10_BODY(float, vec2) }
double math_log10(double x) { LOG10_BODY(double, dvec2) }

#define LOG1P_BODY(Real, Pair)                                                                     \
    Real result = with_sign_of(finite_log1p(x), x);                                                \
    result = is_finite_real(x) ? result : x;                                                       \
    result = x == -1.0 ? -REAL_INFINITY(Real) : result;                                            \
    return x < -1.0 ? REAL_NAN(Real) : result;

float math_log1p(float x) { LOG1P_BODY(float, vec2) }
double math_log1p(double x) { LOG1P_BODY(double, dvec2) }
