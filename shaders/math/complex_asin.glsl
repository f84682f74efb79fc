// The complex inverse sine and cosine, and their hyperbolic forms.
//
// If x + iy = sin(u + iv), then x = sin u cosh v and y = cos u sinh v. It follows that
// sinh v + i cos u is the square root of (x^2 + y^2 - 1) + 2yi. That one root gives
// v = asinh(sinh v) and tan u = x / (cos u cosh v), and nothing in them cancels.

#include "math/complex_sqrt.glsl"
#include "math/inverse_hyperbolic.glsl"
#include "math/inverse_trigonometric.glsl"

#define DEFINE_COMPLEX_ARCSINE(Real, Pair)                                                         \
    /* Returns |v|, and a moderate point whose angle is u. */                                      \
    Real arcsine_parts(Pair z, out Pair point) {                                                   \
        bool infinite = isinf(z.x) || isinf(z.y);                                                  \
        int excess = max(larger_exponent(z) - LOG_LIKE_EXPONENT, 0);                               \
        Pair scaled =                                                                              \
            infinite ? moderate_point(z) * POWER_OF_TWO(Real, -30) : without_exponent(z, excess);  \
        Pair real = pair_add(pair_add(exact_product(scaled.x, scaled.x), Real(-1.0)),              \
                             exact_product(scaled.y, scaled.y));                                   \
        Pair root = upper_complex_root(Pair(real.x, 2.0 * scaled.y));                              \
        Pair cosh_v = pair_root(pair_add(exact_product(root.x, root.x), Real(1.0)));               \
        /* On the imaginary axis u is zero even when y is NaN. */                                  \
        point = z.x == 0.0 ? Pair(1.0, z.x)                                                        \
                           : Pair(pair_value(pair_multiply(cosh_v, root.y)), scaled.x);            \
        Real v = log_of_pair(pair_add(cosh_v, root.x), excess);                                    \
        v = root.x >= BY_PRECISION(Real, 1e-4, 1e-8lf) ? v : root.x;                               \
        return infinite ? REAL_INFINITY(Real) : v;                                                 \
    }
FOR_BOTH_PRECISIONS(DEFINE_COMPLEX_ARCSINE)

#define COMPLEX_ASIN_BODY(Real, Pair)                                                              \
    Pair point;                                                                                    \
    Real v = arcsine_parts(z, point);                                                              \
    Real u = moderate_angle(point.y, abs(point.x));                                                \
    u = abs(point.y) < POWER_OF_TWO(Real, -30) && point.x == 1.0 ? point.y : u;                    \
    return Pair(with_sign_of(u, z.x), with_sign_of(v, z.y));

vec2 math_asin(vec2 z) { COMPLEX_ASIN_BODY(float, vec2) }
dvec2 math_asin(dvec2 z) { COMPLEX_ASIN_BODY(double, dvec2) }

#define COMPLEX_ACOS_BODY(Real, Pair)                                                              \
    Pair point;                                                                                    \
    Real v = arcsine_parts(z, point);                                                              \
    return Pair(moderate_angle(point.x, point.y), with_sign_of(v, -z.y));

vec2 math_acos(vec2 z) { COMPLEX_ACOS_BODY(float, vec2) }
dvec2 math_acos(dvec2 z) { COMPLEX_ACOS_BODY(double, dvec2) }

// Exchanging the parts of both argument and result turns asin into asinh.
#define COMPLEX_ASINH_BODY(Real, Pair)                                                             \
    Pair exchanged = math_asin(Pair(z.y, z.x));                                                    \
    return Pair(exchanged.y, exchanged.x);

vec2 math_asinh(vec2 z) { COMPLEX_ASINH_BODY(float, vec2) }
dvec2 math_asinh(dvec2 z) { COMPLEX_ASINH_BODY(double, dvec2) }

#define COMPLEX_ACOSH_BODY(Real, Pair)                                                             \
    Pair circular = math_acos(z);                                                                  \
    return Pair(abs(circular.y), with_sign_of(circular.x, z.y));

vec2 math_acosh(vec2 z) { COMPLEX_ACOSH_BODY(float, vec2) }
dvec2 math_acosh(dvec2 z) { COMPLEX_ACOSH_BODY(double, dvec2) }
