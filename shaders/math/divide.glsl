// Correctly rounded division, subnormal operands and results included.

#include "math/estimate.glsl"
#include "math/scale.glsl"

#define DEFINE_DIVISION(Real, Pair)                                                                \
    /* Any operands. The estimate only guides an exact division of the integer significands. */    \
    Real divide_through_bits(Real a, Real b) {                                                     \
        int a_exponent;                                                                            \
        int b_exponent;                                                                            \
        Real a_scaled = split_exponent(a, a_exponent);                                             \
        Real b_scaled = split_exponent(b, b_exponent);                                             \
        int borrow = a_scaled < b_scaled ? 1 : 0;                                                  \
        int shift = FRACTION_BITS(Real) + 1 + borrow;                                              \
        Real reciprocal = reciprocal_estimate(b_scaled);                                           \
        SIGNED_OF(Real) divisor = SIGNED_OF(Real)(integer_significand(b_scaled));                  \
        SIGNED_OF(Real) quotient =                                                                 \
            SIGNED_OF(Real)(a_scaled * reciprocal * POWER_OF_TWO(Real, shift));                    \
        /* Both terms wrap, but their difference is at most a few divisors. */                     \
        SIGNED_OF(Real) rest =                                                                     \
            SIGNED_OF(Real)(integer_significand(a_scaled) << shift) - quotient * divisor;          \
        Real excess = Real(rest) * reciprocal * POWER_OF_TWO(Real, -FRACTION_BITS(Real));          \
        SIGNED_OF(Real) correction = SIGNED_OF(Real)(int(floor(float(excess) + 0.5)));             \
        rest -= correction * divisor;                                                              \
        quotient = 2 * (quotient + correction) + sign(rest);                                       \
        UNSIGNED_OF(Real) bits =                                                                   \
            round_and_pack(UNSIGNED_OF(Real)(quotient), a_exponent - b_exponent - borrow);         \
                                                                                                   \
        UNSIGNED_OF(Real) a_bits = magnitude_bits(a);                                              \
        UNSIGNED_OF(Real) b_bits = magnitude_bits(b);                                              \
        bool vanishes = a_bits == 0u || b_bits == INFINITY_BITS(Real);                             \
        bool diverges = b_bits == 0u || a_bits == INFINITY_BITS(Real);                             \
        bits = vanishes ? UNSIGNED_OF(Real)(0) : bits;                                             \
        bits = diverges ? INFINITY_BITS(Real) : bits;                                              \
        bool has_nan = max(a_bits, b_bits) > INFINITY_BITS(Real);                                  \
        bits = has_nan || (vanishes && diverges) ? NAN_BITS(Real) : bits;                          \
        return times_sign_of(times_sign_of(real_from_bits(bits), a), b);                           \
    }                                                                                              \
                                                                                                   \
    /* Markstein's sequence, for a fused fma and operands that keep every step normal. */          \
    Real divide_with_fma(Real a, Real b) {                                                         \
        Real reciprocal = reciprocal_estimate(b);                                                  \
        /* The last step needs a correctly rounded reciprocal where the significand of b */        \
        /* is nearly all ones. There 1/b lies just above a tie, while a Newton step */             \
        /* falls short by the square of its error. The bias outweighs that square. */              \
        Real bias = POWER_OF_TWO(Real, BY_PRECISION(Real, -42, -100));                             \
        Real error = product_residual(Real(1.0), b, reciprocal) + bias;                            \
        reciprocal = multiply_add(reciprocal, error, reciprocal);                                  \
        Real quotient = a * reciprocal;                                                            \
        Real corrected = multiply_add(product_residual(a, quotient, b), reciprocal, quotient);     \
        /* Adding a zero correction can lose the sign of a zero quotient. */                       \
        return with_sign_of(corrected, quotient);                                                  \
    }                                                                                              \
                                                                                                   \
    Real divide_rounded(Real a, Real b) {                                                          \
        /* Computed before the test, so that elements with one divisor share its reciprocal. */    \
        Real quotient = divide_with_fma(a, b);                                                     \
        int a_limit = BY_PRECISION(Real, 76, 880);                                                 \
        int b_limit = BY_PRECISION(Real, 48, 120);                                                 \
        /* Subtracting one wraps a zero dividend to the top, so that it stays on this path. */     \
        bool a_too_small = magnitude_bits(a) - 1u < real_to_bits(POWER_OF_TWO(Real, -a_limit));    \
        bool a_fits = abs(a) < POWER_OF_TWO(Real, a_limit);                                        \
        bool b_fits =                                                                              \
            abs(b) > POWER_OF_TWO(Real, -b_limit) && abs(b) < POWER_OF_TWO(Real, b_limit);         \
        [[dont_flatten]] if (!FMA_IS_FUSED(Real) || a_too_small || !a_fits || !b_fits) {           \
            quotient = divide_through_bits(a, b);                                                  \
        }                                                                                          \
        return quotient;                                                                           \
    }
FOR_BOTH_PRECISIONS(DEFINE_DIVISION)

float math_divide(float a, float b) { return divide_rounded(a, b); }
#if HAS_IEEE_FLOAT64
double math_divide(double a, double b) { return a / b; }
#else
double math_divide(double a, double b) { return divide_rounded(a, b); }
#endif

float math_reciprocal(float x) { return math_divide(1.0, x); }
double math_reciprocal(double x) { return math_divide(1.0lf, x); }
