// Comparisons that see subnormals. Hardware that takes them for zero still never reverses an
// order, and it knows NaN, so the bits need only break its ties.

#include "math/bits.glsl"

#define KEEPS_SUBNORMALS(Real)                                                                     \
    BY_PRECISION(Real, (HAS_PRESERVES_SUBNORMALS32 != 0),                                          \
                 (HAS_PRESERVES_SUBNORMALS64 != 0 || HAS_FLOAT64 == 0))

#pragma both_precisions

// An integer in the order of the numbers, and the same for both zeros.
SIGNED_OF(Real) ordinal(Real x) {
    SIGNED_OF(Real) magnitude = SIGNED_OF(Real)(magnitude_bits(x));
    return has_sign_bit(x) ? -magnitude : magnitude;
}

bool math_less(Real a, Real b) {
    bool by_bits = ordinal(a) < ordinal(b);
    return KEEPS_SUBNORMALS(Real) ? a < b : a <= b && by_bits;
}

bool math_less_equal(Real a, Real b) {
    bool by_bits = KEEPS_SUBNORMALS(Real) || ordinal(a) <= ordinal(b);
    return a <= b && by_bits;
}

bool math_equal(Real a, Real b) {
    bool by_bits = KEEPS_SUBNORMALS(Real) || ordinal(a) == ordinal(b);
    return a == b && by_bits;
}

bool math_equal(Pair a, Pair b) { return math_equal(a.x, b.x) && math_equal(a.y, b.y); }
