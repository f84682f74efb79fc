// The operations that IEEE 754 rounds correctly: to nearest, ties to even.

double soft_add(const double a, const double b) {
    bool swaps = magnitude_of(a) < magnitude_of(b);
    uint64_t large = mix(bits_of(a), bits_of(b), swaps);
    uint64_t small = mix(bits_of(b), bits_of(a), swaps);
    // A subnormal has the exponent of the least normal number, and no leading one.
    uint large_exponent = max(high_word(large) & EXPONENT, EXPONENT_UNIT);
    uint small_exponent = max(high_word(small) & EXPONENT, EXPONENT_UNIT);
    uint64_t augend = large - from_words(large_exponent - EXPONENT_UNIT, 0u) << 9;
    uint64_t addend = small - from_words(small_exponent - EXPONENT_UNIT, 0u) << 9;
    addend = shift_right_sticky(addend, min(large_exponent - small_exponent >> 20, 63u));
    uint subtracts = uint(int(high_word(large) ^ high_word(small)) >> 31);
    uint64_t negation = from_words(subtracts, subtracts);
    uint64_t sum = augend + (addend ^ negation) - negation;

    uint field = large_exponent >> 20;
    uint shift = uint(30 - findMSB(high_word(sum)));
    uint high_bits = high_word(large) & SIGN;
    [[dont_flatten]] if (any(bvec2(high_word(sum) == 0u, field >= 0x7FEu))) {
        bool is_finite = field < 0x7FFu;
        bool cancels = sum == 0ul;
        bool is_invalid = any(bvec2(cancels, augend != LEADING_ONE >> 1));
        high_bits = mix(high_bits, high_bits & high_word(small), cancels);
        high_bits = mix(high_bits, QUIET_NAN, is_invalid && !is_finite);
        // With the exponent of the largest numbers, this sum gives infinity.
        sum = mix(sum, LEADING_ONE, field + (high_word(sum) >> 30) >= 0x7FFu);
        field = min(field, 0x7FEu);
        shift = leading_zeros(sum) - 1u;
    }
    shift = min(shift, field);
    return with_high_bits(round_into(field - shift, sum << (shift & 63u)), high_bits);
}

double soft_subtract(const double a, const double b) { return a + -b; }

// The low and high halves of a product of two numbers below 2^63.
u64vec2 wide_product(const uint64_t a, const uint64_t b) {
    uint64_t low = uint64_t(uint(a)) * uint(b);
    uint64_t middle = uint64_t(uint(a)) * high_word(b) + high_word(low);
    middle += uint64_t(high_word(a)) * uint(b);
    return u64vec2(from_words(uint(middle), uint(low)),
                   uint64_t(high_word(a)) * high_word(b) + high_word(middle));
}

bool is_invalid_product(const double a, const double b, const Parts x, const Parts y) {
    return any(bvec3(is_nan(a), is_nan(b),
                     x.exponent + y.exponent == ZERO_EXPONENT + INFINITE_EXPONENT));
}

double soft_multiply(const double a, const double b) {
    Parts x = split_normal(a);
    Parts y = split_normal(b);
    uint high_bits = sign_of(a) ^ sign_of(b);
    [[dont_flatten]] if (max(normal_rank(a), normal_rank(b)) >= 0x7FEu) {
        x = split(a);
        y = split(b);
        high_bits = mix(high_bits, QUIET_NAN, is_invalid_product(a, b, x, y));
    }
    u64vec2 product = wide_product(x.significand, y.significand);
    uint carry = high_word(product.y) >> 29;
    return pack(high_bits, x.exponent + y.exponent - BIAS + int(carry),
                product.y << 2u - carry | uint(product.x != 0ul));
}

// These work on 128 bits, with the low half first.
u64vec2 wide_shift_right_sticky(const u64vec2 x, const uint count) {
    bool is_far = count >= 64u;
    uint64_t low = mix(x.x, x.y | uint(x.x != 0ul), is_far);
    uint64_t high = mix(x.y, 0ul, is_far);
    uint rest = count & 63u;
    return u64vec2(shift_right_sticky(low, rest) | high << 1 << 63u - rest, high >> rest);
}

u64vec2 wide_negate_if(const bool negates, const u64vec2 x) {
    return mix(x, u64vec2(-x.x, ~x.y + uint(x.x == 0ul)), bvec2(negates));
}

double soft_fma(const double a, const double b, const double c) {
    Parts x = split_normal(a);
    Parts y = split_normal(b);
    Parts z = split_normal(c);
    uint product_sign = sign_of(a) ^ sign_of(b);
    bool subtracts = product_sign != sign_of(c);
    uint invalid = 0u;
    [[dont_flatten]] if (max(max(normal_rank(a), normal_rank(b)), normal_rank(c)) >= 0x7FEu) {
        x = split(a);
        y = split(b);
        z = split(c);
        bool are_infinite = min(max(x.exponent, y.exponent), z.exponent) == INFINITE_EXPONENT;
        bvec3 faults = bvec3(is_invalid_product(a, b, x, y), is_nan(c), are_infinite && subtracts);
        invalid = mix(0u, QUIET_NAN, any(faults));
    }
    // Bit 124 of each term stands for its exponent.
    u64vec2 product = wide_product(x.significand, y.significand);
    u64vec2 addend = u64vec2(0ul, z.significand >> 2);
    int product_exponent = x.exponent + y.exponent - BIAS;
    bool swaps = product_exponent < z.exponent;
    u64vec2 large = mix(product, addend, bvec2(swaps));
    u64vec2 small = wide_shift_right_sticky(mix(addend, product, bvec2(swaps)),
                                            uint(min(abs(product_exponent - z.exponent), 127)));
    u64vec2 sum = large + wide_negate_if(subtracts, small);
    sum.y += uint(sum.x < large.x);
    uint sign = mix(product_sign, sign_of(c), swaps) ^ high_word(sum.y) & SIGN;
    sum = wide_negate_if(int64_t(sum.y) < 0l, sum);

    // Only terms that were hardly shifted cancel so far, and their lowest bits are zero.
    bool is_short = sum.y == 0ul;
    sum = mix(sum, u64vec2(0ul, sum.x >> 1), bvec2(is_short));
    uint shift = min(leading_zeros(sum.y) - 1u, 8192u);
    int exponent = max(product_exponent, z.exponent) + mix(2, -61, is_short) - int(shift);
    sign = mix(sign, product_sign & sign_of(c), shift == 8192u);
    shift &= 63u;
    return pack(sign | invalid, exponent,
                sum.y << shift | sum.x >> 1 >> 63u - shift | uint(sum.x << shift != 0ul));
}

// Division and the root find 18 bits at a time from a float estimate, which Vulkan's bounds keep
// within one unit. The remainders are exact: their terms wrap, but they are small.
int64_t next_digit(const int64_t remainder, const int dropped_bits, const float scale) {
    int digit = int(roundEven(float(int(remainder >> dropped_bits)) * scale));
    return int64_t(from_words(uint(digit >> 31), uint(digit)));
}

// From 55 bits that are within one unit of the result, and a remainder that tells on which side.
uint64_t settle_digits(const int64_t digits, const int64_t remainder) {
    return uint64_t(digits + (remainder >> 63)) << 8 | uint(remainder != 0l);
}

double soft_divide(const double a, const double b) {
    Parts x = split_normal(a);
    Parts y = split_normal(b);
    uint high_bits = sign_of(a) ^ sign_of(b);
    [[dont_flatten]] if (max(normal_rank(a), normal_rank(b)) >= 0x7FEu) {
        x = split(a);
        y = split(b);
        bool is_undefined = all(bvec2(x.exponent == y.exponent, abs(x.exponent) > 0x7FF));
        high_bits = mix(high_bits, QUIET_NAN, any(bvec3(is_nan(a), is_nan(b), is_undefined)));
        x.significand |= LEADING_ONE;
        y.significand |= LEADING_ONE;
    }
    uint borrow = uint(x.significand < y.significand);
    int64_t remainder = int64_t(x.significand >> 10u - borrow);
    int64_t divisor = int64_t(y.significand >> 10);
    float scale = 262144.0 / float(int(divisor >> 24));
    int64_t quotient = 0l;
    [[unroll]] for (int turn = 0; turn < 3; ++turn) {
        int64_t digit = next_digit(remainder, 24, scale);
        remainder = (remainder << 18) - digit * divisor;
        quotient = (quotient << 18) + digit;
    }
    return pack(high_bits, x.exponent - y.exponent + BIAS - int(borrow),
                settle_digits(quotient, remainder));
}

double soft_sqrt(const double a) {
    Parts x = split(a);
    int doubled_exponent = x.exponent + BIAS;
    // From 1 to 4, in units of 2^-52.
    int64_t radicand = int64_t((x.significand | LEADING_ONE) >> 10 - (doubled_exponent & 1));
    float inverse_root = inversesqrt(float(int(radicand >> 24)) * exp2(-28.0));
    int64_t root = next_digit(radicand, 24, inverse_root * exp2(-10.0));
    root = (root << 18) + next_digit(radicand - (root * root << 16), 10, inverse_root * exp2(-7.0));
    root = (root << 18) + next_digit((radicand << 20) - root * root, 10, inverse_root * exp2(-9.0));
    uint64_t significand = settle_digits(root, (radicand << 56) - root * root);

    uint64_t bits = round_into(uint(doubled_exponent >> 1) - 1u, significand);
    bits = mix(bits, from_words(QUIET_NAN, 0u), bits_of(a) > INFINITY_BITS);
    bool is_own_root = any(bvec2(x.exponent == ZERO_EXPONENT, bits_of(a) == INFINITY_BITS));
    return uint64BitsToDouble(mix(bits, bits_of(a), is_own_root));
}
