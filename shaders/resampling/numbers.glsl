// Conversions to and from R, the float in which a spline is computed.

#include "math/classify.glsl"

// A real parameter travels as bits, since a float kernel may not declare a double.
R real_parameter(uint64_t bits) { return R_decode(R_BITS(bits)); }

R load_real(Input source, Index at) {
#if T_IS_FLOAT && T_BYTES != R_BYTES
    return to_other_precision(T_load(source, at));
#else
    return R(T_load(source, at));
#endif
}
