// Tests for NaN and infinity. They read the bits, so a driver that assumes finite
// arithmetic cannot fold them away.

#include "math/bits.glsl"

bool math_isnan(float x) { return magnitude_bits(x) > INFINITY_BITS(float); }
bool math_isnan(double x) { return magnitude_bits(x) > INFINITY_BITS(double); }
bool math_isnan(vec2 z) { return math_isnan(z.x) || math_isnan(z.y); }
bool math_isnan(dvec2 z) { return math_isnan(z.x) || math_isnan(z.y); }

bool math_isinf(float x) { return magnitude_bits(x) == INFINITY_BITS(float); }
bool math_isinf(double x) { return magnitude_bits(x) == INFINITY_BITS(double); }
bool math_isinf(vec2 z) { return math_isinf(z.x) || math_isinf(z.y); }
bool math_isinf(dvec2 z) { return math_isinf(z.x) || math_isinf(z.y); }

bool math_isfinite(float x) { return is_finite_real(x); }
bool math_isfinite(double x) { return is_finite_real(x); }
bool math_isfinite(vec2 z) { return is_finite_real(z.x) && is_finite_real(z.y); }
bool math_isfinite(dvec2 z) { return is_finite_real(z.x) && is_finite_real(z.y); }
