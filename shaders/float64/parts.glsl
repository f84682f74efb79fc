// Takes a double apart, and rounds a result into one.

// Of the high word.
#define SIGN 0x80000000u
#define EXPONENT 0x7FF00000u
#define EXPONENT_UNIT 0x00100000u
#define QUIET_NAN 0x7FF80000u

#define INFINITY_BITS 0x7FF0000000000000ul
#define FRACTION_MASK 0x000FFFFFFFFFFFFFul
#define BIAS 1023

#define bits_of(x) doubleBitsToUint64(x)
#define magnitude_of(x) (bits_of(x) & 0x7FFFFFFFFFFFFFFFul)
#define high_word(bits) unpackUint2x32(bits).y
#define sign_of(x) (high_word(bits_of(x)) & SIGN)
#define field_of(x) int(high_word(bits_of(x)) >> 20 & 0x7FFu)
#define is_nan(x) (magnitude_of(x) > INFINITY_BITS)
#define from_words(high, low) packUint2x32(uvec2(low, high))
#define with_high_bits(bits, high) uint64BitsToDouble((bits) | from_words(high, 0u))

// Zero gives a number near 2^32.
uint leading_zeros(const uint64_t x) {
    bool is_short = high_word(x) == 0u;
    return uint(findMSB(mix(high_word(x), uint(x), is_short))) ^ mix(31u, 63u, is_short);
}

// The lowest bit of the result is sticky: it is set if any bit was lost. `count` is below 64.
// Taking one from x changes what is kept only if nothing is lost.
uint64_t shift_right_sticky(const uint64_t x, const uint count) {
    return x >> count | ~uint(x - 1ul >> count) & 1u;
}

// A magnitude: significand * 2^(exponent - BIAS - 62), with bit 62 as the leading one.
// Zero has an exponent that no other operand brings back into range, and so have infinity and NaN.
// Most special cases then come out as an underflow or an overflow.
struct Parts {
    uint64_t significand;
    int exponent;
};
#define LEADING_ONE 0x4000000000000000ul
#define ZERO_EXPONENT (-4095)
#define INFINITE_EXPONENT 16384

// Below 0x7FE if x is normal, so that max() of these tests several operands at once.
#define normal_rank(x) uint(field_of(x) - 1)

Parts split_normal(const double x) {
    return Parts(bits_of(x) << 10 & (LEADING_ONE - 1ul) | LEADING_ONE, field_of(x));
}

Parts split(const double x) {
    int exponent = max(field_of(x), 1);
    uint64_t significand = magnitude_of(x) - from_words(uint(exponent - 1) << 20, 0u);
    uint shift = min(leading_zeros(significand) - 11u, uint(1 - ZERO_EXPONENT));
    return Parts(significand << (shift + 10u & 63u),
                 mix(exponent - int(shift), INFINITE_EXPONENT, exponent == 0x7FF));
}

// Rounds to 53 bits, ties to even. The leading one adds one to `field`, and so may a carry.
uint64_t round_into(const uint field, const uint64_t significand) {
    uint under_half = 0x1FFu + (uint(significand) >> 10 & 1u);
    return (significand + under_half >> 10) + from_words(field << 20, 0u);
}

// The double nearest to parts whose lowest bit is sticky. `high_bits` is its sign, or QUIET_NAN.
double pack(const uint high_bits, const int exponent, const uint64_t significand) {
    int field = exponent - 1;
    uint64_t kept = significand;
    [[dont_flatten]] if (uint(field) >= 0x7FEu) {
        kept = mix(shift_right_sticky(kept, min(uint(-field), 63u)), LEADING_ONE, field > 0);
        field = clamp(field, 0, 0x7FE);
    }
    return with_high_bits(round_into(uint(field), kept), high_bits);
}

double soft_negate(const double x) { return uint64BitsToDouble(bits_of(x) ^ 1ul << 63); }
double soft_abs(const double x) { return uint64BitsToDouble(magnitude_of(x)); }

double soft_ldexp(const double a, const int n) {
    Parts x = split(a);
    return pack(mix(sign_of(a), QUIET_NAN, is_nan(a)), x.exponent + clamp(n, -2200, 2200),
                x.significand);
}

int soft_frexp_exponent(const double a) {
    int exponent = split(a).exponent;
    return mix(exponent - (BIAS - 1), 0, abs(exponent) > 0x7FF);
}

double soft_frexp_significand(const double a) { return ldexp(a, -soft_frexp_exponent(a)); }
