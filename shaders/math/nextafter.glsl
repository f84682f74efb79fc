// The neighbour of a number in the direction of another, subnormals included.

#include "math/bits.glsl"

#define DEFINE_STEPPING(Real, Pair)                                                                \
    /* x moved by `unit` in its bits. From zero it moves to `smallest`, with the target's sign. */ \
    Real step_toward(Real x, Real target, UNSIGNED_OF(Real) unit, UNSIGNED_OF(Real) smallest) {    \
        UNSIGNED_OF(Real) x_bits = magnitude_bits(x);                                              \
        UNSIGNED_OF(Real) target_bits = magnitude_bits(target);                                    \
        bool grows = has_sign_bit(x) == has_sign_bit(target) && target_bits > x_bits;              \
        Real result = real_from_bits(grows ? real_to_bits(x) + unit : real_to_bits(x) - unit);     \
        result = x_bits == 0u ? with_sign_of(real_from_bits(smallest), target) : result;           \
        result = real_to_bits(x) == real_to_bits(target) || (x_bits | target_bits) == 0u ? target  \
                                                                                         : result; \
        return max(x_bits, target_bits) > INFINITY_BITS(Real) ? REAL_NAN(Real) : result;           \
    }
FOR_BOTH_PRECISIONS(DEFINE_STEPPING)

float math_nextafter(float x, float target) { return step_toward(x, target, 1u, 1u); }
double math_nextafter(double x, double target) { return step_toward(x, target, 1ul, 1ul); }

// The 16-bit types are held in a float, and a bfloat16 is its upper half.
float math_nextafter_bfloat16(float x, float target) {
    return step_toward(x, target, 0x10000u, 0x10000u);
}

// Up to 2^-14, float16 numbers are evenly spaced by 2^-24, though their floats are not.
float math_nextafter_float16(float x, float target) {
    float spacing = POWER_OF_TWO(float, -24);
    float result = step_toward(x, target, 0x2000u, real_to_bits(spacing));
    if (x != 0.0 && abs(x) <= POWER_OF_TWO(float, -14) && (x < target || x > target)) {
        result = with_sign_of(x < target ? x + spacing : x - spacing, x);
    }
    result = isinf(x) && is_finite_real(result) ? with_sign_of(65504.0, x) : result;
    return abs(result) > 65504.0 ? with_sign_of(REAL_INFINITY(float), result) : result;
}
