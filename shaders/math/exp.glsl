// The exponential: x = k ln 2 + r with |r| <= 0.35, and e^x = 2^k e^r.
//
// The polynomials are Remez fits for the relative error of e^r - 1, refitted after
// rounding each coefficient: 2^-25.2 in float and 2^-58.8 in double.

#include "math/constants.glsl"
#include "math/pair.glsl"
#include "math/scale.glsl"

// (e^r - 1 - r) / r^2
float exp_series(float r) {
    float sum = multiply_add(r, 0.00139095786, 0.00836739875);
    sum = multiply_add(sum, r, 0.0416673347);
    sum = multiply_add(sum, r, 0.166665435);
    return multiply_add(sum, r, 0.49999997);
}

double exp_series(double r) {
    double sum = 2.085963892903195e-09lf;
    sum = multiply_add(sum, r, 2.510966011561697e-08lf);
    sum = multiply_add(sum, r, 2.7557417607906076e-07lf);
    sum = multiply_add(sum, r, 2.755724240312724e-06lf);
    sum = multiply_add(sum, r, 2.480158719051041e-05lf);
    sum = multiply_add(sum, r, 0.00019841269887736776lf);
    sum = multiply_add(sum, r, 0.0013888888888939123lf);
    sum = multiply_add(sum, r, 0.008333333333321162lf);
    sum = multiply_add(sum, r, 0.04166666666666659lf);
    sum = multiply_add(sum, r, 0.16666666666666677lf);
    sum = multiply_add(sum, r, 0.5lf);
    return sum;
}

// Beyond this, e^x times any nonzero number overflows, and e^-x times any underflows.
#define EXP_SATURATION(Real) BY_PRECISION(Real, 200.0, 1500.0lf)

#define DEFINE_EXPONENTIAL(Real, Pair)                                                             \
    /* Clamps x to [-limit, limit] and, unlike the built-in clamp, is sure to keep a NaN. */       \
    Real saturate_at(Real x, Real limit) { return abs(x) > limit ? with_sign_of(limit, x) : x; }   \
                                                                                                   \
    /* r as an exact first part and a small second one, for |x| <= EXP_SATURATION. */              \
    Pair reduce_by_ln_2(Real x, out int k) {                                                       \
        Real multiple = nearest_multiple(x, LOG2_E(Real).x, k);                                    \
        return Pair(multiply_add(multiple, -SHORT_LN_2(Real).x, x),                                \
                    multiple * -SHORT_LN_2(Real).y);                                               \
    }                                                                                              \
                                                                                                   \
    /* e^r - 1 - r.x */                                                                            \
    Real exp_tail(Pair r) {                                                                        \
        Real sum = pair_value(r);                                                                  \
        return multiply_add(sum * sum, exp_series(sum), r.y);                                      \
    }                                                                                              \
                                                                                                   \
    /* e^x / 2^k to a fraction of an ulp, for any x. */                                            \
    Pair scaled_exp(Pair x, out int k) {                                                           \
        Pair r = reduce_by_ln_2(saturate_at(x.x, EXP_SATURATION(Real)), k);                        \
        r.y += abs(x.x) < EXP_SATURATION(Real) ? x.y : Real(0.0);                                  \
        Pair head = ordered_sum(Real(1.0), r.x);                                                   \
        return ordered_sum(head.x, head.y + exp_tail(r));                                          \
    }                                                                                              \
                                                                                                   \
    /* e^x - 1, while 2^k is normal. */                                                            \
    Real moderate_expm1(Real x) {                                                                  \
        int k;                                                                                     \
        Pair r = reduce_by_ln_2(x, k);                                                             \
        Real power = POWER_OF_TWO(Real, k);                                                        \
        return multiply_add(power, exp_tail(r), multiply_add(power, r.x, power - 1.0));            \
    }
FOR_BOTH_PRECISIONS(DEFINE_EXPONENTIAL)

#define EXP_BODY(Real, Pair)                                                                       \
    int k;                                                                                         \
    Real multiple = nearest_multiple(x, LOG2_E(Real).x, k);                                        \
    Real r = multiply_add(multiple, -SHORT_LN_2(Real).x, x);                                       \
    r = multiply_add(multiple, -SHORT_LN_2(Real).y, r);                                            \
    Real scaled = multiply_add(multiply_add(exp_series(r), r, Real(1.0)), r, Real(1.0));           \
    /* While the result is normal, adding k to the exponent field scales it. */                    \
    Real result =                                                                                  \
        real_from_bits(real_to_bits(scaled) + (UNSIGNED_OF(Real)(k) << FRACTION_BITS(Real)));      \
    [[dont_flatten]] if (!(abs(x) < BY_PRECISION(Real, 87.0, 708.0lf))) {                          \
        result = scaled * POWER_OF_TWO(Real, k >> 1) * POWER_OF_TWO(Real, k - (k >> 1));           \
        result = x < BY_PRECISION(Real, -110.0, -750.0lf) ? Real(0.0) : result;                    \
        result = x > BY_PRECISION(Real, 110.0, 750.0lf) ? REAL_INFINITY(Real) : result;            \
    }                                                                                              \
    return result;

float math_exp(float x) { EXP_BODY(float, vec2) }
double math_exp(double x) { EXP_BODY(double, dvec2) }

// 2^k (e^r - 2^-k), which reaches the top of the range without overflowing first.
#define EXPM1_BODY(Real, Pair)                                                                     \
    int k;                                                                                         \
    Pair r = reduce_by_ln_2(x < -40.0 ? Real(-40.0) : saturate_at(x, EXP_SATURATION(Real)), k);    \
    Pair head = ordered_sum(1.0 - POWER_OF_TWO(Real, -min(k, 100)), r.x);                          \
    return with_sign_of(scale_by(head.x + (head.y + exp_tail(r)), k), x);

float math_expm1(float x) { EXPM1_BODY(float, vec2) }
double math_expm1(double x) { EXPM1_BODY(double, dvec2) }
