// The correctly rounded square root, subnormal operands included.

#include "math/estimate.glsl"

#define DEFINE_SQUARE_ROOT(Real, Pair)                                                             \
    /* Tuckerman's test: r is the rounded root when below(r) * r < x <= r * above(r). */           \
    Real rounded_moderate_root(Real x) {                                                           \
        Real root = moderate_root(x);                                                              \
        Real below = real_from_bits(real_to_bits(root) - 1u);                                      \
        Real above = real_from_bits(real_to_bits(root) + 1u);                                      \
        bool too_large = product_residual(x, root, below) <= 0.0;                                  \
        bool too_small = product_residual(x, root, above) > 0.0;                                   \
        return too_large ? below : (too_small ? above : root);                                     \
    }
FOR_BOTH_PRECISIONS(DEFINE_SQUARE_ROOT)

#define SQRT_BODY(Real, Pair)                                                                      \
    bool moderate = x > POWER_OF_TWO(Real, -64) && x < POWER_OF_TWO(Real, 120);                    \
    Real radicand = x;                                                                             \
    int exponent = 0;                                                                              \
    [[dont_flatten]] if (!moderate) {                                                              \
        radicand = split_exponent(x, exponent);                                                    \
        radicand = (exponent & 1) != 0 ? 2.0 * radicand : radicand;                                \
    }                                                                                              \
    Real root = rounded_moderate_root(radicand);                                                   \
    [[dont_flatten]] if (!moderate) {                                                              \
        root *= POWER_OF_TWO(Real, exponent >> 1);                                                 \
        root = real_to_bits(x) > INFINITY_BITS(Real) ? REAL_NAN(Real) : root;                      \
        root = magnitude_bits(x) == 0u || real_to_bits(x) == INFINITY_BITS(Real) ? x : root;       \
    }                                                                                              \
    return root;

float math_sqrt(float x) { SQRT_BODY(float, vec2) }
#if HAS_FLOAT64
double math_sqrt(double x) { SQRT_BODY(double, dvec2) }
#else
double math_sqrt(double x) { return sqrt(x); }
#endif
