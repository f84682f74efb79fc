// NumPy's order of complex numbers: by the real part, then the imaginary. A NaN in any part
// leaves two numbers unordered.

#include "math/order.glsl"

#define ORDER_BODY(RELATION)                                                                       \
    return math_equal(a.x, b.x) ? RELATION(a.y, b.y)                                               \
                                : math_less(a.x, b.x) && !isnan(a.y) && !isnan(b.y);

bool math_less(vec2 a, vec2 b) { ORDER_BODY(math_less) }
bool math_less(dvec2 a, dvec2 b) { ORDER_BODY(math_less) }
bool math_less_equal(vec2 a, vec2 b) { ORDER_BODY(math_less_equal) }
bool math_less_equal(dvec2 a, dvec2 b) { ORDER_BODY(math_less_equal) }

vec2 math_maximum(vec2 a, vec2 b) { return any(isnan(a)) || math_less_equal(b, a) ? a : b; }
dvec2 math_maximum(dvec2 a, dvec2 b) { return any(isnan(a)) || math_less_equal(b, a) ? a : b; }
vec2 math_minimum(vec2 a, vec2 b) { return any(isnan(a)) || math_less_equal(a, b) ? a : b; }
dvec2 math_minimum(dvec2 a, dvec2 b) { return any(isnan(a)) || math_less_equal(a, b) ? a : b; }

vec2 math_fmax(vec2 a, vec2 b) { return any(isnan(b)) || math_less_equal(b, a) ? a : b; }
dvec2 math_fmax(dvec2 a, dvec2 b) { return any(isnan(b)) || math_less_equal(b, a) ? a : b; }
vec2 math_fmin(vec2 a, vec2 b) { return any(isnan(b)) || math_less_equal(a, b) ? a : b; }
dvec2 math_fmin(dvec2 a, dvec2 b) { return any(isnan(b)) || math_less_equal(a, b) ? a : b; }
