// Floats of the type FETCHED as integers of 128 bits, whose sum is the same in any order.
//
// The unit differs from bin to bin. It follows from the bin's *mark*, the highest `mark_of` among
// its terms, and puts the leading bit of the largest term at LEADING_BIT. Bits below the unit are
// dropped, and there is room above for 2 ** 39 terms. A bin without terms has the mark 0.

#include "math/scale.glsl"

const int LEADING_BIT = 87;
const int FRACTION = FRACTION_BITS(FETCHED);
const uint NEGATIVE_ZERO_MARK = 1;
// Such a bin counts positive infinities in its low half, negative ones in its high half, and NaNs
// in both.
const uint NOT_FINITE_MARK = 2 * EXPONENT_BIAS(FETCHED) + 2;

uint mark_of(FETCHED x) {
    uint field = uint(magnitude_bits(x) >> FRACTION);
    return real_to_bits(x) == SIGN_MASK(FETCHED) ? NEGATIVE_ZERO_MARK : max(field, 1u) + 1;
}

void negate(inout uint64_t low, inout uint64_t high) {
    high = ~high + uint64_t(low == 0);
    low = ~low + 1;
}

uint64_t shifted_down(uint64_t bits, int places) { return places < 64 ? bits >> places : 0ul; }

uvec4 to_fixed(FETCHED x, uint mark) {
    FETCHED_BITS magnitude = magnitude_bits(x);
    if (mark == NOT_FINITE_MARK) {
        bool is_nan = magnitude > INFINITY_BITS(FETCHED);
        bool is_infinite = magnitude == INFINITY_BITS(FETCHED);
        return uvec4(is_nan || (is_infinite && !has_sign_bit(x)), 0,
                     is_nan || (is_infinite && has_sign_bit(x)), 0);
    }
    bool is_normal = magnitude >= SMALLEST_NORMAL_BITS(FETCHED);
    uint64_t significand = uint64_t(is_normal ? integer_significand(x) : magnitude) << 63 - FRACTION;
    int up = LEADING_BIT - 63 - int(mark - mark_of(x));
    uint64_t low = up >= 0 ? significand << up : shifted_down(significand, -up);
    uint64_t high = shifted_down(significand, 64 - up);
    if (has_sign_bit(x)) {
        negate(low, high);
    }
    return uvec4(unpackUint2x32(low), unpackUint2x32(high));
}

int leading_zeros(uint64_t bits) {
    uvec2 words = unpackUint2x32(bits);
    return words.y != 0 ? 31 - findMSB(words.y) : 63 - findMSB(words.x);
}

// The nearest float.
FETCHED from_fixed(uvec4 sum, uint mark) {
    uint64_t low = packUint2x32(sum.xy);
    uint64_t high = packUint2x32(sum.zw);
    const FETCHED_BITS none = FETCHED_BITS(0);
    if (mark == NOT_FINITE_MARK) {
        FETCHED_BITS infinity = INFINITY_BITS(FETCHED) | (high != 0 ? SIGN_MASK(FETCHED) : none);
        return real_from_bits(low != 0 && high != 0 ? NAN_BITS(FETCHED) : infinity);
    }
    if (low == 0 && high == 0) {
        return real_from_bits(mark == NEGATIVE_ZERO_MARK ? SIGN_MASK(FETCHED) : none);
    }
    bool is_negative = int(sum.w) < 0;
    if (is_negative) {
        negate(low, high);
    }
    int top = 127;
    if (high == 0) {
        high = low;
        low = 0;
        top = 63;
    }
    int up = leading_zeros(high);
    high = high << up | shifted_down(low, 64 - up);
    // Two bits are kept beyond the fraction, and the last tells whether any after it is set.
    bool is_inexact = (low << up | high << FRACTION + 3) != 0;
    FETCHED_BITS significand = FETCHED_BITS(high >> 61 - FRACTION) | FETCHED_BITS(is_inexact);
    int exponent = int(mark) - 1 - EXPONENT_BIAS(FETCHED) + top - up - LEADING_BIT;
    return real_from_bits(round_and_pack(significand, exponent) |
                          (is_negative ? SIGN_MASK(FETCHED) : none));
}
