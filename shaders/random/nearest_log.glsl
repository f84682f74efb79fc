#include "math/log.glsl"

// For a positive normal x. It is nearly always the rounded truth, and so the C library's result.
double nearest_log(double x) {
    int exponent;
    double f = reduce_near_one(x, exponent);
    return pair_value(extended_log(dvec2(f, 0.0lf), double(exponent)));
}
