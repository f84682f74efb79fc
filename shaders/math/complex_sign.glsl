// The modulus and the direction of a complex number.

#include "math/decompose.glsl"
#include "math/hypot.glsl"

float math_abs(vec2 z) { return math_hypot(z.x, z.y); }
double math_abs(dvec2 z) { return math_hypot(z.x, z.y); }

vec2 math_negative(vec2 z) { return vec2(times_sign_of(z.x, -1.0), times_sign_of(z.y, -1.0)); }
dvec2 math_negative(dvec2 z) {
    return dvec2(times_sign_of(z.x, -1.0lf), times_sign_of(z.y, -1.0lf));
}

vec2 math_conj(vec2 z) { return vec2(z.x, times_sign_of(z.y, -1.0)); }
dvec2 math_conj(dvec2 z) { return dvec2(z.x, times_sign_of(z.y, -1.0lf)); }

#define COMPLEX_SIGN_BODY(Real, Pair)                                                              \
    int exponent = larger_exponent(z);                                                             \
    Pair v = without_exponent(z, exponent);                                                        \
    /* A subnormal part can matter here, and a product may take it for zero. */                    \
    [[dont_flatten]] if (exponent < 2 * FRACTION_BITS(Real) - EXPONENT_BIAS(Real)) {               \
        v = Pair(math_ldexp(z.x, -exponent), math_ldexp(z.y, -exponent));                          \
    }                                                                                              \
    Real modulus = moderate_root(multiply_add(v.x, v.x, v.y * v.y));                               \
    Pair result = Pair(with_sign_of(moderate_quotient(v.x, modulus), z.x),                         \
                       with_sign_of(moderate_quotient(v.y, modulus), z.y));                        \
    result = v.x == 0.0 && v.y == 0.0 ? Pair(0.0, 0.0) : result;                                   \
    /* One infinite part gives the direction of its axis, as in NumPy. */                          \
    result = isinf(z.x) ? Pair(with_sign_of(Real(1.0), z.x), 0.0) : result;                        \
    result = isinf(z.y) ? Pair(0.0, with_sign_of(Real(1.0), z.y)) : result;                        \
    bool undefined = (isinf(z.x) && isinf(z.y)) || isnan(z.x) || isnan(z.y);                       \
    return undefined ? Pair(REAL_NAN(Real), REAL_NAN(Real)) : result;

vec2 math_sign(vec2 z) { COMPLEX_SIGN_BODY(float, vec2) }
dvec2 math_sign(dvec2 z) { COMPLEX_SIGN_BODY(double, dvec2) }
