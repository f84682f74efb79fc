// Sine, cosine and tangent over the whole range.
//
// The polynomials in z = r^2 are Remez fits for the relative error on |r| <= 0.793
// (double: pi/4), refitted after rounding each coefficient. Sine: 2^-27.9 in float
// and 2^-58.0 in double. Cosine: 2^-32.7 and 2^-63.9.

#include "math/reduce_angle.glsl"

// (sin r - r) / r^3
float sine_series(float z) {
    float sum = multiply_add(z, -0.000195068467, 0.00833210163);
    return multiply_add(sum, z, -0.166666538);
}

double sine_series(double z) {
    double sum = 1.5896876537071322e-10lf;
    sum = multiply_add(sum, z, -2.505075973115651e-08lf);
    sum = multiply_add(sum, z, 2.7557313704166274e-06lf);
    sum = multiply_add(sum, z, -0.0001984126982985124lf);
    sum = multiply_add(sum, z, 0.008333333333322484lf);
    sum = multiply_add(sum, z, -0.16666666666666632lf);
    return sum;
}

// (cos r - 1) / r^2
float cosine_series(float z) {
    float sum = multiply_add(z, 2.44298626e-05, -0.00138872967);
    sum = multiply_add(sum, z, 0.0416666456);
    return multiply_add(sum, z, -0.5);
}

double cosine_series(double z) {
    double sum = -1.1358732760087411e-11lf;
    sum = multiply_add(sum, z, 2.0875705114819657e-09lf);
    sum = multiply_add(sum, z, -2.755731421529865e-07lf);
    sum = multiply_add(sum, z, 2.480158728899748e-05lf);
    sum = multiply_add(sum, z, -0.0013888888888873338lf);
    sum = multiply_add(sum, z, 0.041666666666666595lf);
    sum = multiply_add(sum, z, -0.5lf);
    return sum;
}

#define DEFINE_TRIGONOMETRY(Real, Pair)                                                            \
    /* sin(n pi/2 + r) */                                                                          \
    Real quadrant_sine(Real r, int n) {                                                            \
        Real z = r * r;                                                                            \
        Real sine = multiply_add(r * z, sine_series(z), r);                                        \
        Real cosine = multiply_add(z, cosine_series(z), Real(1.0));                                \
        Real result = (n & 1) != 0 ? cosine : sine;                                                \
        /* This shift moves the second bit of n to the sign's place. */                            \
        return times_sign_of(result,                                                               \
                             real_from_bits(UNSIGNED_OF(Real)(n) << BY_PRECISION(Real, 30, 62)));  \
    }                                                                                              \
                                                                                                   \
    /* The sine and cosine of n pi/2 + r, without their last rounding. */                          \
    void quadrant_sine_and_cosine(Real r, int n, out Pair sine, out Pair cosine) {                 \
        Real z = r * r;                                                                            \
        Pair odd = ordered_sum(r, r * z * sine_series(z));                                         \
        Pair even = ordered_sum(Real(1.0), z * cosine_series(z));                                  \
        sine = ((n & 1) != 0 ? even : odd) * ((n & 2) != 0 ? -1.0 : 1.0);                          \
        cosine = ((n & 1) != 0 ? odd : even) * (((n + 1) & 2) != 0 ? -1.0 : 1.0);                  \
    }                                                                                              \
                                                                                                   \
    void sine_and_cosine(Real x, out Pair sine, out Pair cosine) {                                 \
        int n;                                                                                     \
        Real r = reduce_angle(abs(x), n);                                                          \
        quadrant_sine_and_cosine(r, n, sine, cosine);                                              \
        sine = Pair(times_sign_of(sine.x, x), times_sign_of(sine.y, x));                           \
    }
FOR_BOTH_PRECISIONS(DEFINE_TRIGONOMETRY)

#define SIN_BODY(Real, Pair)                                                                       \
    int n;                                                                                         \
    Real r = reduce_angle(abs(x), n);                                                              \
    return times_sign_of(quadrant_sine(r, n), x);

float math_sin(float x) { SIN_BODY(float, vec2) }
double math_sin(double x) { SIN_BODY(double, dvec2) }

#define COS_BODY(Real, Pair)                                                                       \
    int n;                                                                                         \
    Real r = reduce_angle(abs(x), n);                                                              \
    return quadrant_sine(r, n + 1);

float math_cos(float x) { COS_BODY(float, vec2) }
double math_cos(double x) { COS_BODY(double, dvec2) }

#define TAN_BODY(Real, Pair)                                                                       \
    Pair sine;                                                                                     \
    Pair cosine;                                                                                   \
    sine_and_cosine(x, sine, cosine);                                                              \
    return abs(x) < POWER_OF_TWO(Real, -30) ? x : pair_divide(sine, cosine).x;

float math_tan(float x) { TAN_BODY(float, vec2) }
double math_tan(double x) { TAN_BODY(double, dvec2) }
