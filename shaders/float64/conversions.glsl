// Conversions to and from double, and rounding to a whole number.

double soft_to_f64(const uint x) {
    int top = findMSB(x);
    uint64_t bits = (uint64_t(x) << 52 - top) + from_words(uint(top + BIAS - 1) << 20, 0u);
    return uint64BitsToDouble(mix(bits, 0ul, x == 0u));
}

double soft_to_f64(const uint64_t x) {
    uint shift = leading_zeros(x) & 63u;
    uint64_t bits = round_into(uint(BIAS + 62) - shift, shift_right_sticky(x << shift, 1u));
    return uint64BitsToDouble(mix(bits, 0ul, x == 0ul));
}

double soft_to_f64(const int x) {
    return with_high_bits(bits_of(double(mix(uint(x), -uint(x), x < 0))), uint(x) & SIGN);
}

double soft_to_f64(const int64_t x) {
    uint sign = high_word(uint64_t(x)) & SIGN;
    return with_high_bits(bits_of(double(mix(uint64_t(x), -uint64_t(x), sign != 0u))), sign);
}

double soft_to_f64(const float x) {
    uint magnitude = floatBitsToUint(x) & ~SIGN;
    uint exponent = max(magnitude >> 23, 1u);
    uint64_t bits = bits_of(double(magnitude - (exponent - 1u << 23)));
    bits += from_words(mix(exponent - 150u << 20, 0u, magnitude == 0u), 0u);
    uint high_bits = mix(mix(0u, EXPONENT, exponent == 255u), QUIET_NAN, magnitude > 0x7F800000u);
    return with_high_bits(bits, floatBitsToUint(x) & SIGN | high_bits);
}

float soft_to_f32(const double a) {
    Parts x = split_normal(a);
    int field = x.exponent - BIAS + 126;
    uint kept = uint(shift_right_sticky(x.significand, uint(clamp(32 - field, 32, 63))));
    uint bits = (kept + 0x3Fu + (kept >> 7 & 1u) >> 7) + (uint(clamp(field, 0, 254)) << 23);
    uint payload = uint(bits_of(a) >> 29) & 0x003FFFFFu;
    return uintBitsToFloat(mix(min(bits, 0x7F800000u), 0x7FC00000u | payload, is_nan(a)) |
                           sign_of(a));
}

// Out of the integer's range the result is undefined, as in GLSL.
int64_t soft_to_i64(const double a) {
    uint64_t magnitude = (bits_of(a) << 11 | 1ul << 63) >> (BIAS + 63 - field_of(a) & 63);
    magnitude = mix(magnitude, 0ul, field_of(a) < BIAS);
    return int64_t(mix(magnitude, -magnitude, sign_of(a) != 0u));
}

uint64_t soft_to_u64(const double a) { return uint64_t(int64_t(a)); }
int soft_to_i32(const double a) { return int(int64_t(a)); }
uint soft_to_u32(const double a) { return uint(int64_t(a)); }

// The bits below the units' place, if |x| is at least one.
uint64_t fraction_mask(const double x) { return FRACTION_MASK >> clamp(field_of(x) - BIAS, 0, 52); }

// `increment` carries into the units' place where |x| rounds up. Below one, `reaches_one` tells.
double round_magnitude(const double x, const uint64_t increment, const bool reaches_one) {
    uint64_t whole = magnitude_of(x) + increment & ~fraction_mask(x);
    uint64_t small = from_words(mix(0u, uint(BIAS) << 20, reaches_one), 0u);
    return with_high_bits(mix(whole, small, field_of(x) < BIAS), sign_of(x));
}

double soft_trunc(const double x) { return round_magnitude(x, 0ul, false); }

double soft_floor(const double x) {
    bool is_negative = bits_of(x) > 1ul << 63;
    return round_magnitude(x, mix(0ul, fraction_mask(x), is_negative), is_negative);
}

double soft_ceil(const double x) { return -floor(-x); }

double soft_round(const double x) {
    uint64_t mask = fraction_mask(x);
    uint64_t is_odd = uint64_t((bits_of(x) & mask + 1ul) != 0ul);
    return round_magnitude(x, mask + is_odd >> 1, magnitude_of(x) > 0x3FE0000000000000ul);
}

double soft_modf_fraction(const double x) {
    return with_high_bits(mix(magnitude_of(x - trunc(x)), 0ul, isinf(x)), sign_of(x));
}
