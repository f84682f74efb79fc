// Mathematical constants as pairs: the nearest number, then what it leaves out.

#include "math/precision.glsl"

#define LN_2(Real) BY_PRECISION(Real, \
    vec2(0.693147182, -1.90465421e-09), dvec2(0.6931471805599453lf, 2.3190468138462996e-17lf))
#define LOG2_E(Real) BY_PRECISION(Real, \
    vec2(1.44269502, 1.92596303e-08), dvec2(1.4426950408889634lf, 2.0355273740931033e-17lf))
#define LOG10_E(Real) BY_PRECISION(Real, \
    vec2(0.434294492, -1.010305e-08), dvec2(0.4342944819032518lf, 1.098319650216765e-17lf))
#define HALF_PI(Real) BY_PRECISION(Real, \
    vec2(1.57079637, -4.37113883e-08), dvec2(1.5707963267948966lf, 6.123233995736766e-17lf))
#define TWO_OVER_PI(Real) BY_PRECISION(Real, \
    vec2(0.636619747, 2.5682553e-08), dvec2(0.6366197723675814lf, -3.935735335036497e-17lf))
#define ONE_THIRD(Real) BY_PRECISION(Real, \
    vec2(0.333333343, -9.93410776e-09), dvec2(0.3333333333333333lf, 1.850371707708594e-17lf))

// The first parts of these have 15 bits (double: 40), so their products with an
// exponent are exact. That of pi/4 has three bits to spare, for a count of octants.
#define SHORT_LN_2(Real) BY_PRECISION(Real, \
    vec2(0.693145752, 1.42860677e-06), dvec2(0.6931471805601177lf, -1.7239444525614835e-13lf))
#define SHORT_LOG10_2(Real) BY_PRECISION(Real, \
    vec2(0.301025391, 4.60503907e-06), dvec2(0.3010299956640665lf, -8.532344317057107e-14lf))
#define SHORT_QUARTER_PI(Real) BY_PRECISION(Real, \
    vec2(0.785398006, 1.56958237e-07), dvec2(0.7853981633974483lf, 3.061616997868383e-17lf))
