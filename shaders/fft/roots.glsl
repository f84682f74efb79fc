// Roots of unity in the complex type T, to working precision at any order.
//
// An angle is a fraction of a turn in 64-bit fixed point. Whole turns wrap away and the quadrant
// is its top bits, so no rounding happens before the angle is within an eighth of a turn.

#include "math/constants.glsl"
#include "math/trigonometric.glsl"

T times(T z, T w) {
    return T(multiply_add(z.x, w.x, -(z.y * w.y)), multiply_add(z.x, w.y, z.y * w.x));
}

T times_minus_i(T z) { return T(z.y, -z.x); }

T conjugate(T z) { return T(z.x, -z.y); }

// A real parameter travels as bits, since a float kernel may not declare a double.
T_REAL real_parameter(uint64_t bits) {
#if T_BYTES == 8
    return uintBitsToFloat(uint(bits));
#else
    return uint64BitsToDouble(bits);
#endif
}

// exp(-2 pi i power / order), for 0 <= power < order. `unit` and `unit_rest` are the first 64 and
// the next 32 bits of the fraction 1 / order.
T root_of_unity(uint64_t power, uint64_t unit, uint unit_rest) {
    uint64_t turn = power * unit;
#if T_BYTES == 8
    uint leading = uint((turn + 0x80000000ul) >> 32);
    uint quadrant = (leading + 0x20000000u) >> 30;
    float within = float(int(leading << 2));
    vec2 radians_per_unit = HALF_PI(float) * (1.0 / 4294967296.0);
#else
    turn += (power >> 32) * unit_rest + (((power & 0xFFFFFFFFul) * unit_rest) >> 32);
    uint quadrant = uint((turn + (1ul << 61)) >> 62);
    double within = double(int64_t(turn << 2));
    dvec2 radians_per_unit = HALF_PI(double) * (1.0lf / 18446744073709551616.0lf);
#endif
    T_REAL angle = multiply_add(within, radians_per_unit.x, within * radians_per_unit.y);
    T_REAL square = angle * angle;
    T root = T(multiply_add(square, cosine_series(square), T_REAL(1)),
               -multiply_add(angle * square, sine_series(square), angle));
    root = (quadrant & 1u) != 0u ? times_minus_i(root) : root;
    return (quadrant & 2u) != 0u ? -root : root;
}
