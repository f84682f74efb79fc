// The inverse trigonometric functions, all as the angle of a point.
//
// Reflections bring the point into the first octant. Turning it back by the angle
// whose tangent is 0, 1/4, 1/2 or 1 then leaves a tangent below 0.163, and the
// products with those slopes are exact.

#include "math/hypot.glsl"
#include "math/odd_series.glsl"

#define ATAN_OF_QUARTER(Real) BY_PRECISION(Real, \
    vec2(0.244978666, -3.17867777e-09), dvec2(0.24497866312686414lf, 1.0698755618734451e-17lf))
#define ATAN_OF_HALF(Real) BY_PRECISION(Real, \
    vec2(0.463647604, 5.01215869e-09), dvec2(0.4636476090008061lf, 2.2698777452961687e-17lf))

#define DEFINE_POINT_ANGLE(Real, Pair)                                                             \
    /* The angle of (x, |y|) is octants * pi/4 + offset + atan(t). This returns t, for */          \
    /* a point whose larger coordinate is moderate. */                                             \
    Pair reduce_point(Real y, Real x, out Real octants, out Pair offset) {                         \
        bool steep = abs(y) > abs(x);                                                              \
        Real rise = steep ? abs(x) : abs(y);                                                       \
        Real run = steep ? abs(y) : abs(x);                                                        \
        Real slope = Real(0.0);                                                                    \
        offset = Pair(0.0, 0.0);                                                                   \
        octants = Real(0.0);                                                                       \
        if (rise > 0.72265625 * run) {                                                             \
            slope = Real(1.0);                                                                     \
            octants = Real(1.0);                                                                   \
        } else if (rise > 0.375 * run) {                                                           \
            slope = Real(0.5);                                                                     \
            offset = ATAN_OF_HALF(Real);                                                           \
        } else if (rise > 0.125 * run) {                                                           \
            slope = Real(0.25);                                                                    \
            offset = ATAN_OF_QUARTER(Real);                                                        \
        }                                                                                          \
        Pair t = pair_divide(Pair(rise - slope * run, 0.0), ordered_sum(run, slope * rise));       \
        octants = steep ? 2.0 - octants : octants;                                                 \
        octants = has_sign_bit(x) ? 4.0 - octants : octants;                                       \
        Real direction = Real(steep != has_sign_bit(x) ? -1.0 : 1.0);                              \
        offset *= direction;                                                                       \
        return t * direction;                                                                      \
    }                                                                                              \
                                                                                                   \
    /* atan2(|y|, x), for a point whose larger coordinate is moderate. */                          \
    Real moderate_angle(Real y, Real x) {                                                          \
        Real octants;                                                                              \
        Pair offset;                                                                               \
        Pair t = reduce_point(y, x, octants, offset);                                              \
        Pair base = ordered_sum(octants * SHORT_QUARTER_PI(Real).x, offset.x);                     \
        Pair head = ordered_sum(base.x, t.x);                                                      \
        Real tail = multiply_add(t.x, odd_series_excess(-t.x * t.x), t.y);                         \
        tail += multiply_add(octants, SHORT_QUARTER_PI(Real).y, offset.y);                         \
        return head.x + (head.y + base.y + tail);                                                  \
    }                                                                                              \
                                                                                                   \
    /* A point with the same angle whose larger coordinate is moderate. It is near 2^60, */        \
    /* so that the rounding errors of a tiny angle do not underflow. */                            \
    Pair moderate_point(Pair point) {                                                              \
        if (isinf(point.x) || isinf(point.y)) {                                                    \
            point.x = isinf(point.x) ? with_sign_of(Real(1.0), point.x) : times_zero(point.x);     \
            point.y = isinf(point.y) ? with_sign_of(Real(1.0), point.y) : times_zero(point.y);     \
        }                                                                                          \
        point.x = point.x == 0.0 && point.y == 0.0 ? with_sign_of(Real(1.0), point.x) : point.x;   \
        return scale_by(point, 60 - larger_exponent(point));                                       \
    }                                                                                              \
                                                                                                   \
    /* sqrt(1 - x^2), which is NaN beyond one. */                                                  \
    Real circle_height(Real x) {                                                                   \
        Real height = pair_root(pair_add(-exact_product(x, x), Real(1.0))).x;                      \
        return abs(x) <= 1.0 ? abs(height) : REAL_NAN(Real);                                       \
    }
FOR_BOTH_PRECISIONS(DEFINE_POINT_ANGLE)

#define ATAN2_BODY(Real, Pair)                                                                     \
    Pair point = moderate_point(Pair(x, y));                                                       \
    return with_sign_of(moderate_angle(point.y, point.x), y);

float math_atan2(float y, float x) { ATAN2_BODY(float, vec2) }
double math_atan2(double y, double x) { ATAN2_BODY(double, dvec2) }

#define ATAN_BODY(Real, Pair)                                                                      \
    Real limit = POWER_OF_TWO(Real, 60);                                                           \
    Real result = with_sign_of(moderate_angle(abs(x) > limit ? limit : x, Real(1.0)), x);          \
    return abs(x) < POWER_OF_TWO(Real, -30) ? x : result;

float math_atan(float x) { ATAN_BODY(float, vec2) }
double math_atan(double x) { ATAN_BODY(double, dvec2) }

#define ASIN_BODY(Real, Pair)                                                                      \
    Real result = with_sign_of(moderate_angle(x, circle_height(x)), x);                            \
    return abs(x) < POWER_OF_TWO(Real, -30) ? x : result;

float math_asin(float x) { ASIN_BODY(float, vec2) }
double math_asin(double x) { ASIN_BODY(double, dvec2) }

float math_acos(float x) { return moderate_angle(circle_height(x), x); }
double math_acos(double x) { return moderate_angle(circle_height(x), x); }
