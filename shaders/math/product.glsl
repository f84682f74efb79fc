// Products that keep their rounding error. This is the only file that calls
// fma(), which Vulkan allows a driver to compute with two roundings.

#include "math/bits.glsl"

#define DEFINE_PRODUCTS(Real, Pair)                                                                \
    /* a * b + c, for code that is right with one rounding or two. */                              \
    Real multiply_add(Real a, Real b, Real c) {                                                    \
        return FMA_IS_FUSED(Real) ? fma(a, b, c) : a * b + c;                                      \
    }                                                                                              \
                                                                                                   \
    /* x rounded to half of its bits, so that products of halves are exact. */                     \
    Real leading_half(Real x) {                                                                    \
        UNSIGNED_OF(Real) unit = UNSIGNED_OF(Real)(1) << BY_PRECISION(Real, 12, 27);               \
        return real_from_bits((real_to_bits(x) + (unit >> 1)) & ~(unit - 1u));                     \
    }                                                                                              \
                                                                                                   \
    /* a * b - product exactly, where product is the rounded a * b (Dekker). */                    \
    Real product_error(Real a, Real b, Real product) {                                             \
        if (FMA_IS_FUSED(Real)) {                                                                  \
            return fma(a, b, -product);                                                            \
        }                                                                                          \
        Real a_high = leading_half(a);                                                             \
        Real b_high = leading_half(b);                                                             \
        Real a_low = a - a_high;                                                                   \
        Real b_low = b - b_high;                                                                   \
        return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;        \
    }                                                                                              \
                                                                                                   \
    /* c - a * b with one rounding, where a * b is within a factor of two of c. */                 \
    Real product_residual(Real c, Real a, Real b) {                                                \
        if (FMA_IS_FUSED(Real)) {                                                                  \
            return fma(-a, b, c);                                                                  \
        }                                                                                          \
        Real product = a * b;                                                                      \
        return (c - product) - product_error(a, b, product);                                       \
    }
FOR_BOTH_PRECISIONS(DEFINE_PRODUCTS)

// The integer nearest to x * factor, as a number and as an int, while it is below
// 2^22 (double: 2^31). Adding 1.5 * 2^fraction_bits leaves the integer in the low
// bits, which spares two conversion instructions.
float nearest_multiple(float x, float factor, out int integer) {
    float shifted = multiply_add(x, factor, 12582912.0);
    integer = int(real_to_bits(shifted) - 0x4b400000u);
    return shifted - 12582912.0;
}

double nearest_multiple(double x, double factor, out int integer) {
    double shifted = multiply_add(x, factor, 6755399441055744.0lf);
    integer = int(uint(real_to_bits(shifted)));
    return shifted - 6755399441055744.0lf;
}
