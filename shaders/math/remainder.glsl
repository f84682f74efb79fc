// Floored division of floating-point numbers: its remainder and its quotient.
// Both work on significands, so subnormals are kept and nothing overflows early.

#include "math/divide.glsl"
#include "math/round.glsl"

// Few enough that an estimate of 3 ulp finds that many quotient bits to within one.
#define REMAINDER_BITS_PER_STEP(Real) (FRACTION_BITS(Real) - 4)

#define DEFINE_TRUNCATED_REMAINDER(Real, Pair)                                                     \
    /* (a * 2^gap) mod b exactly, for a and b in [1, 2). A dividend too small to matter */         \
    /* in a sum with b comes back as some such number. The longest gap takes 15 steps */           \
    /* (double: 44). */                                                                            \
    Real significand_remainder(Real a, Real b, int gap) {                                          \
        Real unit = POWER_OF_TWO(Real, -FRACTION_BITS(Real));                                      \
        Real reciprocal = reciprocal_estimate(b) * unit;                                           \
        SIGNED_OF(Real) divisor = SIGNED_OF(Real)(integer_significand(b));                         \
        SIGNED_OF(Real) rest = SIGNED_OF(Real)(integer_significand(a));                            \
        rest = gap >= 0 && rest >= divisor ? rest - divisor : rest;                                \
        [[dont_unroll]] for (int left = gap; left > 0; left -= REMAINDER_BITS_PER_STEP(Real)) {    \
            int shift = min(left, REMAINDER_BITS_PER_STEP(Real));                                  \
            Real quotient = Real(rest) * reciprocal * POWER_OF_TWO(Real, shift);                   \
            /* Both terms wrap, but their difference is less than one divisor. */                  \
            rest = (rest << shift) - SIGNED_OF(Real)(quotient + 0.5) * divisor;                    \
            rest = rest < 0 ? rest + divisor : rest;                                               \
        }                                                                                          \
        return Real(rest) * unit * POWER_OF_TWO(Real, clamp(gap, -64, 0));                         \
    }
FOR_BOTH_PRECISIONS(DEFINE_TRUNCATED_REMAINDER)

#define REMAINDER_BODY(Real, Pair)                                                                 \
    int a_exponent;                                                                                \
    int b_exponent;                                                                                \
    Real a_scaled = split_exponent(a, a_exponent);                                                 \
    Real b_scaled = split_exponent(b, b_exponent);                                                 \
    Real rest = significand_remainder(a_scaled, b_scaled, a_exponent - b_exponent);                \
    bool signs_differ = has_sign_bit(a) != has_sign_bit(b);                                        \
    Real result = scale_through_bits(signs_differ ? b_scaled - rest : rest, b_exponent);           \
    result = isinf(b) ? b : result;                                                                \
    result = !signs_differ && magnitude_bits(a) < magnitude_bits(b) ? a : result;                  \
    result = magnitude_bits(a) == 0u || (rest == 0.0 && !isinf(b)) ? Real(0.0) : result;           \
    bool invalid = !is_finite_real(a) || isnan(b) || magnitude_bits(b) == 0u;                      \
    return invalid ? REAL_NAN(Real) : with_sign_of(result, b);

float math_remainder(float a, float b) { REMAINDER_BODY(float, vec2) }
double math_remainder(double a, double b) { REMAINDER_BODY(double, dvec2) }

// NumPy's steps, so that a == b * (a // b) + a % b holds as it does there: take away
// the truncated remainder, divide, and snap to the nearest integer. With an infinite
// operand the standard asks for a / b, where NumPy gives NaN or -1.
#define FLOOR_DIVIDE_BODY(Real, Pair)                                                              \
    int a_exponent;                                                                                \
    int b_exponent;                                                                                \
    Real a_scaled = split_exponent(a, a_exponent);                                                 \
    Real b_scaled = split_exponent(b, b_exponent);                                                 \
    int gap = a_exponent - b_exponent;                                                             \
    Real rest = significand_remainder(a_scaled, b_scaled, gap);                                    \
    Real multiple =                                                                                \
        gap < 0 ? Real(0.0) : a_scaled - rest * POWER_OF_TWO(Real, -clamp(gap, 0, 64));            \
    Real result_sign = times_sign_of(with_sign_of(Real(1.0), a), b);                               \
    bool special = !is_finite_real(a) || !is_finite_real(b) ||                                     \
                   min(magnitude_bits(a), magnitude_bits(b)) == 0u;                                \
    Real quotient = divide_rounded(special ? a : multiple * result_sign, special ? b : b_scaled);  \
    Real whole = scale_by(quotient, gap);                                                          \
    whole = result_sign < 0.0 && rest != 0.0 ? whole - 1.0 : whole;                                \
    Real below = math_floor(whole);                                                                \
    whole = whole - below > 0.5 ? below + 1.0 : below;                                             \
    return special ? quotient : whole;

float math_floor_divide(float a, float b) { FLOOR_DIVIDE_BODY(float, vec2) }
double math_floor_divide(double a, double b) { FLOOR_DIVIDE_BODY(double, dvec2) }
