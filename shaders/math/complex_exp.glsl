// The complex exponential, e^x (cos y + i sin y). The power of two in e^x is applied
// last, so that a part overflows only if its value does.

#include "math/exp.glsl"
#include "math/trigonometric.glsl"

#define DEFINE_COMPLEX_EXPONENTIAL(Real, Pair)                                                     \
    /* a * b * 2^k. Unlike the sum of a pair, it keeps the sign of a zero. */                      \
    Real scaled_pair_product(Pair a, Pair b, int k) {                                              \
        /* The detour through 2^32 keeps a tiny factor from underflowing before 2^k lifts it. */   \
        Pair product = pair_multiply(a * POWER_OF_TWO(Real, 32), b);                               \
        return scale_by(with_sign_of(pair_value(product), product.x), k - 32);                     \
    }                                                                                              \
                                                                                                   \
    /* Puts the standard's special cases over the `result` of the formula. */                      \
    Pair with_exp_special_cases(Pair result, Pair z, Real limit_at_minus_infinity) {               \
        if (isinf(z.x) && !is_finite_real(z.y)) {                                                  \
            result = z.x < 0.0 ? Pair(limit_at_minus_infinity, with_sign_of(Real(0.0), z.y))       \
                               : Pair(z.x, result.y);                                              \
        }                                                                                          \
        return Pair(result.x, z.y == 0.0 ? z.y : result.y);                                        \
    }
FOR_BOTH_PRECISIONS(DEFINE_COMPLEX_EXPONENTIAL)

#define COMPLEX_EXP_BODY(Real, Pair)                                                               \
    int k;                                                                                         \
    Pair modulus = scaled_exp(Pair(z.x, 0.0), k);                                                  \
    Pair sine;                                                                                     \
    Pair cosine;                                                                                   \
    sine_and_cosine(z.y, sine, cosine);                                                            \
    Pair result =                                                                                  \
        Pair(scaled_pair_product(modulus, cosine, k), scaled_pair_product(modulus, sine, k));      \
    return with_exp_special_cases(result, z, Real(0.0));

vec2 math_exp(vec2 z) { COMPLEX_EXP_BODY(float, vec2) }
dvec2 math_exp(dvec2 z) { COMPLEX_EXP_BODY(double, dvec2) }

// Both factors of the real part are pairs, so subtracting one leaves the small digits.
#define COMPLEX_EXPM1_BODY(Real, Pair)                                                             \
    int k;                                                                                         \
    Pair modulus = scaled_exp(Pair(z.x, 0.0), k);                                                  \
    Pair sine;                                                                                     \
    Pair cosine;                                                                                   \
    sine_and_cosine(z.y, sine, cosine);                                                            \
    Pair real = scale_by(pair_multiply(modulus, cosine), k);                                       \
    Pair result = Pair(isinf(real.x) ? real.x : (real.x - 1.0) + real.y,                           \
                       scaled_pair_product(modulus, sine, k));                                     \
    return with_exp_special_cases(result, z, Real(-1.0));

vec2 math_expm1(vec2 z) { COMPLEX_EXPM1_BODY(float, vec2) }
dvec2 math_expm1(dvec2 z) { COMPLEX_EXPM1_BODY(double, dvec2) }
