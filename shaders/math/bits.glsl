// The fields of a floating-point number. These are integer operations, so they
// see subnormals even where the hardware's arithmetic flushes them to zero.

#include "math/precision.glsl"

#define SIGN_MASK(Real) BY_PRECISION(Real, 0x80000000u, 0x8000000000000000ul)
#define INFINITY_BITS(Real) BY_PRECISION(Real, 0x7f800000u, 0x7ff0000000000000ul)
#define NAN_BITS(Real) BY_PRECISION(Real, 0x7fc00000u, 0x7ff8000000000000ul)
#define SMALLEST_NORMAL_BITS(Real) BY_PRECISION(Real, 0x00800000u, 0x0010000000000000ul)

#define REAL_INFINITY(Real) real_from_bits(INFINITY_BITS(Real))
#define REAL_NAN(Real) real_from_bits(NAN_BITS(Real))

// 2^n, for n in the normal range.
#define POWER_OF_TWO(Real, n)                                                                      \
    real_from_bits(UNSIGNED_OF(Real)((n) + EXPONENT_BIAS(Real)) << FRACTION_BITS(Real))

uint real_to_bits(float x) { return floatBitsToUint(x); }
uint64_t real_to_bits(double x) { return doubleBitsToUint64(x); }
float real_from_bits(uint bits) { return uintBitsToFloat(bits); }
double real_from_bits(uint64_t bits) { return uint64BitsToDouble(bits); }

#define DEFINE_FIELDS(Real, Pair)                                                                  \
    UNSIGNED_OF(Real) magnitude_bits(Real x) { return real_to_bits(x) & ~SIGN_MASK(Real); }        \
                                                                                                   \
    bool has_sign_bit(Real x) { return SIGNED_OF(Real)(real_to_bits(x)) < 0; }                     \
                                                                                                   \
    bool is_finite_real(Real x) { return magnitude_bits(x) < INFINITY_BITS(Real); }                \
                                                                                                   \
    Real without_sign(Real x) { return real_from_bits(magnitude_bits(x)); }                        \
                                                                                                   \
    /* x, negated if the sign bit of `source` is set. */                                           \
    Real times_sign_of(Real x, Real source) {                                                      \
        return real_from_bits(real_to_bits(x) ^ (real_to_bits(source) & SIGN_MASK(Real)));         \
    }                                                                                              \
                                                                                                   \
    Real with_sign_of(Real x, Real source) {                                                       \
        return real_from_bits(magnitude_bits(x) | (real_to_bits(source) & SIGN_MASK(Real)));       \
    }                                                                                              \
                                                                                                   \
    /* x * 0 for an x that is not infinite. Lavapipe (Mesa 22.3.6) folds a product with a */       \
    /* constant zero to zero, whatever the float controls say. */                                  \
    Real times_zero(Real x) { return isnan(x) ? x : with_sign_of(Real(0.0), x); }                  \
                                                                                                   \
    /* floor(log2(|x|)) for a normal x; one below the normal range for zero and subnormals. */     \
    int exponent_field(Real x) {                                                                   \
        return int(magnitude_bits(x) >> FRACTION_BITS(Real)) - EXPONENT_BIAS(Real);                \
    }                                                                                              \
                                                                                                   \
    /* The significand of a normal x as an integer, leading bit included. */                       \
    UNSIGNED_OF(Real) integer_significand(Real x) {                                                \
        return (real_to_bits(x) & (SMALLEST_NORMAL_BITS(Real) - 1u)) | SMALLEST_NORMAL_BITS(Real); \
    }                                                                                              \
                                                                                                   \
    /* The m in [1, 2) with |x| = m * 2^exponent, for a finite nonzero x. */                       \
    Real split_exponent(Real x, out int exponent) {                                                \
        UNSIGNED_OF(Real) bits = magnitude_bits(x);                                                \
        exponent = -EXPONENT_BIAS(Real);                                                           \
        if (bits < SMALLEST_NORMAL_BITS(Real)) {                                                   \
            /* A subnormal's bits count its units, and converting the count normalises it. */      \
            bits = real_to_bits(Real(SIGNED_OF(Real)(bits)));                                      \
            exponent -= EXPONENT_BIAS(Real) + FRACTION_BITS(Real) - 1;                             \
        }                                                                                          \
        exponent += int(bits >> FRACTION_BITS(Real));                                              \
        return real_from_bits((bits & (SMALLEST_NORMAL_BITS(Real) - 1u)) |                         \
                              real_to_bits(Real(1.0)));                                            \
    }
FOR_BOTH_PRECISIONS(DEFINE_FIELDS)
