// The complex hyperbolic functions. The trigonometric ones are the same functions
// turned by a quarter, which is also how the standard defines their special cases.

#include "math/complex_exp.glsl"
#include "math/hyperbolic.glsl"

// sinh x cos y + i cosh x sin y
#define COMPLEX_SINH_BODY(Real, Pair)                                                              \
    Pair sinh_x;                                                                                   \
    Pair cosh_x;                                                                                   \
    int k;                                                                                         \
    scaled_sinh_and_cosh(abs(z.x), sinh_x, cosh_x, k);                                             \
    Pair sin_y;                                                                                    \
    Pair cos_y;                                                                                    \
    sine_and_cosine(z.y, sin_y, cos_y);                                                            \
    Real real = times_sign_of(scaled_pair_product(sinh_x, cos_y, k - 1), z.x);                     \
    Real imaginary = scaled_pair_product(cosh_x, sin_y, k - 1);                                    \
    real = !is_finite_real(z.y) && (z.x == 0.0 || isinf(z.x)) ? z.x : real;                        \
    return Pair(real, z.y == 0.0 ? z.y : imaginary);

vec2 math_sinh(vec2 z) { COMPLEX_SINH_BODY(float, vec2) }
dvec2 math_sinh(dvec2 z) { COMPLEX_SINH_BODY(double, dvec2) }

// cosh x cos y + i sinh x sin y
#define COMPLEX_COSH_BODY(Real, Pair)                                                              \
    Pair sinh_x;                                                                                   \
    Pair cosh_x;                                                                                   \
    int k;                                                                                         \
    scaled_sinh_and_cosh(abs(z.x), sinh_x, cosh_x, k);                                             \
    Pair sin_y;                                                                                    \
    Pair cos_y;                                                                                    \
    sine_and_cosine(z.y, sin_y, cos_y);                                                            \
    Real real = scaled_pair_product(cosh_x, cos_y, k - 1);                                         \
    Real imaginary = scaled_pair_product(sinh_x, sin_y, k - 1);                                    \
    real = !is_finite_real(z.y) && isinf(z.x) ? abs(z.x) : real;                                   \
    bool is_real = z.y == 0.0 || (z.x == 0.0 && !is_finite_real(z.y));                             \
    imaginary = is_real ? with_sign_of(Real(0.0), z.y) : imaginary;                                \
    return Pair(real, times_sign_of(imaginary, z.x));

vec2 math_cosh(vec2 z) { COMPLEX_COSH_BODY(float, vec2) }
dvec2 math_cosh(dvec2 z) { COMPLEX_COSH_BODY(double, dvec2) }

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing cancels.
// Every term is divided by 4^(k - 1), so nothing overflows.
#define COMPLEX_TANH_BODY(Real, Pair)                                                              \
    Pair sinh_x;                                                                                   \
    Pair cosh_x;                                                                                   \
    int k;                                                                                         \
    scaled_sinh_and_cosh(abs(z.x), sinh_x, cosh_x, k);                                             \
    Pair sin_y;                                                                                    \
    Pair cos_y;                                                                                    \
    sine_and_cosine(z.y, sin_y, cos_y);                                                            \
    Real weight = POWER_OF_TWO(Real, 2 - 2 * min(k, 40));                                          \
    Pair norm = pair_add(pair_multiply(sinh_x, sinh_x), pair_multiply(cos_y, cos_y) * weight);     \
    Real real = pair_divide(pair_multiply(sinh_x, cosh_x), norm).x;                                \
    /* The extra 2^32 keeps the rounding errors of a tiny sine from underflowing. */               \
    Pair sine_term = pair_multiply(sin_y * POWER_OF_TWO(Real, 32), cos_y);                         \
    Real imaginary = scale_by(pair_divide(sine_term, norm).x, 2 - 2 * k - 32);                     \
    bool tiny = abs(z.x) < POWER_OF_TWO(Real, -30) && abs(z.y) < POWER_OF_TWO(Real, -30);          \
    real = tiny || z.x == 0.0 ? z.x : real;                                                        \
    /* The standard gives the zero at infinity the sign of y, where C has that of sin 2y. */       \
    Pair result = isinf(z.x) ? Pair(1.0, with_sign_of(Real(0.0), z.y)) : Pair(real, imaginary);    \
    return Pair(with_sign_of(result.x, z.x), z.y == 0.0 ? z.y : result.y);

vec2 math_tanh(vec2 z) { COMPLEX_TANH_BODY(float, vec2) }
dvec2 math_tanh(dvec2 z) { COMPLEX_TANH_BODY(double, dvec2) }

// -i f(iz)
#define QUARTER_TURNED_BODY(Pair, function)                                                        \
    Pair turned = function(Pair(-z.y, z.x));                                                       \
    return Pair(turned.y, -turned.x);

vec2 math_sin(vec2 z) { QUARTER_TURNED_BODY(vec2, math_sinh) }
dvec2 math_sin(dvec2 z) { QUARTER_TURNED_BODY(dvec2, math_sinh) }

vec2 math_tan(vec2 z) { QUARTER_TURNED_BODY(vec2, math_tanh) }
dvec2 math_tan(dvec2 z) { QUARTER_TURNED_BODY(dvec2, math_tanh) }

vec2 math_cos(vec2 z) { return math_cosh(vec2(-z.y, z.x)); }
dvec2 math_cos(dvec2 z) { return math_cosh(dvec2(-z.y, z.x)); }
