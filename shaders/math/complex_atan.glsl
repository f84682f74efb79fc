// The complex inverse tangents. For x >= 0, atanh z has the real part
// log(1 + 4x / ((1 - x)^2 + y^2)) / 4 and the imaginary part atan2(2y, 1 - x^2 - y^2) / 2.

#include "math/inverse_trigonometric.glsl"
#include "math/log.glsl"

#define COMPLEX_ATANH_BODY(Real, Pair)                                                             \
    int reach = BY_PRECISION(Real, 30, 58);                                                        \
    /* Far away atanh z is 1/z + i pi/2, so z can be scaled down and the real part after it. */    \
    int excess = max(larger_exponent(z) - reach, 0);                                               \
    Pair v = without_exponent(abs(z), excess);                                                     \
    /* Beside the pole the real part is log(2/y) / 2, so y can be scaled up too. */                \
    int deficit = v.x == 1.0 ? max(-reach - exponent_field(v.y), 0) : 0;                           \
    v.y *= POWER_OF_TWO(Real, deficit);                                                            \
                                                                                                   \
    Pair y_squared = exact_product(v.y, v.y);                                                      \
    Pair gap = exact_sum(Real(1.0), -v.x);                                                         \
    Pair ratio = pair_divide(Pair(4.0 * v.x, 0.0), pair_add(pair_multiply(gap, gap), y_squared));  \
    Real real =                                                                                    \
        0.25 * log_of_pair(pair_add(ratio, Real(1.0)), 2 * deficit) * POWER_OF_TWO(Real, -excess); \
    Real run = pair_add(pair_add(-exact_product(v.x, v.x), Real(1.0)), -y_squared).x;              \
    Real imaginary = 0.5 * moderate_angle(2.0 * v.y, run);                                         \
                                                                                                   \
    bool at_pole = v.x == 1.0 && v.y == 0.0;                                                       \
    bool infinite = isinf(z.x) || isinf(z.y);                                                      \
    real = isnan(z.x) || isnan(z.y) ? REAL_NAN(Real) : real;                                       \
    real = infinite || z.x == 0.0 ? Real(0.0) : real;                                              \
    imaginary = infinite && !isnan(z.y) ? HALF_PI(Real).x : imaginary;                             \
    Pair result = at_pole ? Pair(REAL_INFINITY(Real), 0.0) : Pair(real, imaginary);                \
    result = v.x < POWER_OF_TWO(Real, -30) && v.y < POWER_OF_TWO(Real, -30) ? z : result;          \
    return Pair(with_sign_of(result.x, z.x), with_sign_of(result.y, z.y));

vec2 math_atanh(vec2 z) { COMPLEX_ATANH_BODY(float, vec2) }
dvec2 math_atanh(dvec2 z) { COMPLEX_ATANH_BODY(double, dvec2) }

// Exchanging the parts of both argument and result turns atanh into atan.
#define COMPLEX_ATAN_BODY(Real, Pair)                                                              \
    Pair exchanged = math_atanh(Pair(z.y, z.x));                                                   \
    return Pair(exchanged.y, exchanged.x);

vec2 math_atan(vec2 z) { COMPLEX_ATAN_BODY(float, vec2) }
dvec2 math_atan(dvec2 z) { COMPLEX_ATAN_BODY(double, dvec2) }
