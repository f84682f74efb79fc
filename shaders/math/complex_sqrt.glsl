// The principal complex square root. Its larger part is sqrt((|z| + |x|) / 2), in
// which nothing cancels, and its smaller part is |y| over twice that.

#include "math/hypot.glsl"
#include "math/pair.glsl"

#define DEFINE_COMPLEX_ROOT(Real, Pair)                                                            \
    /* The root of a finite x + |y| i. */                                                          \
    Pair upper_complex_root(Pair z) {                                                              \
        int half_exponent = larger_exponent(z) >> 1;                                               \
        Pair v = without_exponent(z, 2 * half_exponent);                                           \
        Pair modulus = pair_root(pair_dot(v.x, v.x, v.y, v.y));                                    \
        Pair larger = pair_root(pair_add(modulus, abs(v.x)) * 0.5);                                \
        /* Scaling y only half way keeps a part that is tiny beside the other. */                  \
        Real smaller =                                                                             \
            pair_divide(Pair(abs(z.y) * POWER_OF_TWO(Real, -half_exponent), 0.0), larger * 2.0).x; \
        Pair root = Pair(larger.x * POWER_OF_TWO(Real, half_exponent),                             \
                         larger.x == 0.0 ? Real(0.0) : smaller);                                   \
        return z.x < 0.0 ? Pair(root.y, root.x) : root;                                            \
    }
FOR_BOTH_PRECISIONS(DEFINE_COMPLEX_ROOT)

#define COMPLEX_SQRT_BODY(Real, Pair)                                                              \
    Pair root = upper_complex_root(z);                                                             \
    if (isinf(z.x)) {                                                                              \
        Real other = times_zero(abs(z.y));                                                         \
        root = z.x < 0.0 ? Pair(other, -z.x) : Pair(z.x, other);                                   \
    }                                                                                              \
    root = isinf(z.y) ? Pair(abs(z.y), z.y) : root;                                                \
    return Pair(root.x, with_sign_of(root.y, z.y));

vec2 math_sqrt(vec2 z) { COMPLEX_SQRT_BODY(float, vec2) }
dvec2 math_sqrt(dvec2 z) { COMPLEX_SQRT_BODY(double, dvec2) }
