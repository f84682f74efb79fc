// Multiplication by a power of two. The built-in ldexp is undefined on overflow
// and for large exponents.

#include "math/bits.glsl"

#define DEFINE_SCALING(Real, Pair)                                                                 \
    /* x * 2^n for any n. Subnormals are left to the hardware. */                                  \
    Real scale_by(Real x, int n) {                                                                 \
        int first = clamp(n, 1 - EXPONENT_BIAS(Real), EXPONENT_BIAS(Real));                        \
        int second = clamp(n - first, 1 - EXPONENT_BIAS(Real), EXPONENT_BIAS(Real));               \
        int third = clamp(n - first - second, 1 - EXPONENT_BIAS(Real), EXPONENT_BIAS(Real));       \
        return x * POWER_OF_TWO(Real, first) * POWER_OF_TWO(Real, second) *                        \
               POWER_OF_TWO(Real, third);                                                          \
    }                                                                                              \
                                                                                                   \
    Pair scale_by(Pair x, int n) { return Pair(scale_by(x.x, n), scale_by(x.y, n)); }              \
                                                                                                   \
    /* The bits of the number nearest to a significand times 2^exponent, ties to even. */          \
    /* The significand stands for [1, 2) and carries two extra bits: guard and sticky. */          \
    UNSIGNED_OF(Real) round_and_pack(UNSIGNED_OF(Real) significand, int exponent) {                \
        int field = exponent + EXPONENT_BIAS(Real) - 1;                                            \
        int dropped = 2 + clamp(-field, 0, FRACTION_BITS(Real) + 2);                               \
        UNSIGNED_OF(Real) under_half = (UNSIGNED_OF(Real)(1) << (dropped - 1)) - 1u;               \
        UNSIGNED_OF(Real) kept =                                                                   \
            (significand + under_half + ((significand >> dropped) & 1u)) >> dropped;               \
        /* The leading bit of `kept` adds the one that `field` lacks. */                           \
        kept += UNSIGNED_OF(Real)(clamp(field, 0, 2 * EXPONENT_BIAS(Real)))                        \
                << FRACTION_BITS(Real);                                                            \
        return min(kept, INFINITY_BITS(Real));                                                     \
    }                                                                                              \
                                                                                                   \
    /* |x| * 2^n for a normal x, correctly rounded even where the result is subnormal. */          \
    Real scale_through_bits(Real x, int n) {                                                       \
        return real_from_bits(round_and_pack(integer_significand(x) << 2, exponent_field(x) + n)); \
    }
FOR_BOTH_PRECISIONS(DEFINE_SCALING)
