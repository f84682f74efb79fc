// The hyperbolic sine, cosine and tangent.

#include "math/exp.glsl"

#define DEFINE_HYPERBOLIC(Real, Pair)                                                              \
    /* sinh x and cosh x over 2^(k - 1), for x >= 0. They are e^r -+ 4^-k e^-r, which */           \
    /* needs no division and overflows only when the result does. */                               \
    void scaled_sinh_and_cosh(Real x, out Pair sine, out Pair cosine, out int k) {                 \
        Pair r = reduce_by_ln_2(saturate_at(x, EXP_SATURATION(Real)), k);                          \
        Real weight = POWER_OF_TWO(Real, -2 * min(k, 40));                                         \
        Real rising_tail = exp_tail(r);                                                            \
        Real falling_tail = weight * exp_tail(-r);                                                 \
        Pair odd = ordered_sum(1.0 - weight, r.x);                                                 \
        Pair even = ordered_sum(1.0 + weight, r.x);                                                \
        sine =                                                                                     \
            ordered_sum(odd.x, multiply_add(weight, r.x, odd.y + (rising_tail - falling_tail)));   \
        cosine = ordered_sum(even.x,                                                               \
                             multiply_add(-weight, r.x, even.y) + (rising_tail + falling_tail));   \
    }
FOR_BOTH_PRECISIONS(DEFINE_HYPERBOLIC)

#define SINH_BODY(Real, Pair)                                                                      \
    Pair sine;                                                                                     \
    Pair cosine;                                                                                   \
    int k;                                                                                         \
    scaled_sinh_and_cosh(abs(x), sine, cosine, k);                                                 \
    return with_sign_of(scale_by(sine.x, k - 1), x);

float math_sinh(float x) { SINH_BODY(float, vec2) }
double math_sinh(double x) { SINH_BODY(double, dvec2) }

#define COSH_BODY(Real, Pair)                                                                      \
    Pair sine;                                                                                     \
    Pair cosine;                                                                                   \
    int k;                                                                                         \
    scaled_sinh_and_cosh(abs(x), sine, cosine, k);                                                 \
    return scale_by(cosine.x, k - 1);

float math_cosh(float x) { COSH_BODY(float, vec2) }
double math_cosh(double x) { COSH_BODY(double, dvec2) }

// (e^2x - 1) / (e^2x + 1). It has rounded to one by |x| = 20.
#define TANH_BODY(Real, Pair)                                                                      \
    Real rise = moderate_expm1(2.0 * (abs(x) > 20.0 ? Real(20.0) : abs(x)));                       \
    Real result = with_sign_of(moderate_quotient(rise, rise + 2.0), x);                            \
    return abs(x) < POWER_OF_TWO(Real, -30) ? x : result;

float math_tanh(float x) { TANH_BODY(float, vec2) }
double math_tanh(double x) { TANH_BODY(double, dvec2) }
