// Writes an angle as n pi/2 + r with |r| <= pi/4, or very slightly more.
//
// Moderate angles subtract n times pi/2 in three parts (Cody and Waite), which needs
// a fused fma. The others multiply the integer significand by the window of the bits
// of 2/pi that reaches the product's last two integer bits and its fraction (Payne
// and Hanek). Selects pick the window, because an indexed table may be placed in
// slow private memory, at a cost to the common path too.

#include "math/constants.glsl"
#include "math/pair.glsl"

// The fraction of x * 2/pi nearest to zero, in units of 2^-62, for x >= 1/2.
// No float leaves a fraction below 2^-30, so 62 bits are enough.
vec2 quarter_turn_fraction(float x, out int n) {
    // The table starts with the bit of weight 2^25, the first that x = 1/2 needs.
    int offset = exponent_field(x) + 1;
    uvec4 words = uvec4(0x00000028u, 0xbe60db93u, 0x91054a7fu, 0x09d5f47du);
    words = offset >= 32 ? uvec4(words.y, words.z, words.w, 0x4d377036u) : words;
    words = offset >= 64 ? uvec4(words.y, words.z, words.w, 0xd8a5664fu) : words;
    words = offset >= 96 ? uvec4(words.y, words.z, words.w, 0x10e4107fu) : words;
    words = offset >= 128 ? uvec4(words.y, words.z, words.w, 0x9458eaf7u) : words;
    int shift = offset & 31;
    // Two right shifts, since one by 32 is undefined.
    uint high = (words.x << shift) | (words.y >> 1 >> (31 - shift));
    uint middle = (words.y << shift) | (words.z >> 1 >> (31 - shift));
    uint low = (words.z << shift) | (words.w >> 1 >> (31 - shift));

    uint significand = integer_significand(x);
    uint64_t turns = uint64_t(significand * high) << 32;
    turns += uint64_t(significand) * uint64_t(middle);
    turns += (uint64_t(significand) * uint64_t(low)) >> 32;
    n = int((turns + (1ul << 61)) >> 62);
    int64_t fraction = int64_t(turns << 2) >> 2;
    // Each piece is short enough to convert exactly.
    float leading = float(int(fraction >> 38)) * POWER_OF_TWO(float, 38);
    float following = float(int(fraction >> 14) & 0xffffff) * POWER_OF_TWO(float, 14);
    vec2 sum = ordered_sum(leading, following);
    return vec2(sum.x, sum.y + float(int(fraction) & 0x3fff));
}

// The upper half of a 128-bit product, for `a` below 2^53.
uint64_t significand_product_high(uint64_t a, uint64_t b) {
    uint64_t a_low = a & 0xfffffffful;
    uint64_t b_low = b & 0xfffffffful;
    uint64_t middle = a_low * (b >> 32) + ((a_low * b_low) >> 32);
    uint64_t carried = (a >> 32) * b_low + (middle & 0xfffffffful);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (carried >> 32);
}

// 256 bits of 2/pi. The table starts with the bit of weight 2^54.
u64vec4 two_over_pi_block(int index) {
    u64vec4 block = u64vec4(0x0000000000000145ul, 0xf306dc9c882a53f8ul, 0x4eafa3ea69bb81b6ul,
                            0xc52b3278872083fcul);
    if (index == 1) {
        block = u64vec4(0xa2c757bd778ac36eul, 0x48dc74849ba5c00cul, 0x925dd413a32439fcul,
                        0x3bd63962534e7dd1ul);
    }
    if (index == 2) {
        block = u64vec4(0x046bea5d768909d3ul, 0x38e04d68befc8273ul, 0x23ac7306a673e939ul,
                        0x08bf177bf250763ful);
    }
    if (index == 3) {
        block = u64vec4(0xf12fffbc0b301fdeul, 0x5e2316b414da3edaul, 0x6cfd9e4f96136e9eul,
                        0x8c7ecd3cbfd45aeaul);
    }
    if (index == 4) {
        block = u64vec4(0x4f758fd7cbe2f67aul, 0x0e73ef14a525d4d7ul, 0xf6bf623f1aba10acul,
                        0x06608df8f6d757e1ul);
    }
    return block;
}

// The same for double, whose fraction can be as small as 2^-62 and takes a second word.
dvec2 quarter_turn_fraction(double x, out int n) {
    int offset = exponent_field(x) + 1;
    u64vec4 words = two_over_pi_block(offset >> 8);
    u64vec4 next = two_over_pi_block((offset >> 8) + 1);
    if ((offset & 128) != 0) {
        words = u64vec4(words.z, words.w, next.x, next.y);
        next.x = next.z;
    }
    if ((offset & 64) != 0) {
        words = u64vec4(words.y, words.z, words.w, next.x);
    }
    int shift = offset & 63;
    uint64_t high = (words.x << shift) | (words.y >> 1 >> (63 - shift));
    uint64_t middle = (words.y << shift) | (words.z >> 1 >> (63 - shift));
    uint64_t low = (words.z << shift) | (words.w >> 1 >> (63 - shift));

    uint64_t significand = integer_significand(x);
    uint64_t partial = significand * middle;
    uint64_t rest = partial + significand_product_high(significand, low);
    uint64_t turns = significand * high + significand_product_high(significand, middle);
    turns += rest < partial ? 1ul : 0ul;
    n = int((turns + (1ul << 61)) >> 62);
    int64_t fraction = int64_t(turns << 2) >> 2;
    double leading = double(fraction >> 10) * 1024.0lf;
    uint64_t next_bits = ((turns & 1023ul) << 43) | (rest >> 21);
    dvec2 sum = ordered_sum(leading, double(int64_t(next_bits)) * POWER_OF_TWO(double, -43));
    return dvec2(sum.x, sum.y + double(int(rest & 0x1ffffful)) * POWER_OF_TWO(double, -64));
}

#define DEFINE_ANGLE_REDUCTION(Real, Pair)                                                         \
    /* r, and an n whose last two bits are right, for x >= 0. Infinity gives NaN. */               \
    Real reduce_angle(Real x, out int n) {                                                         \
        Real r = x;                                                                                \
        n = 0;                                                                                     \
        Real limit = Real(0.78515625);                                                             \
        if (FMA_IS_FUSED(Real)) {                                                                  \
            Real multiple = nearest_multiple(x, TWO_OVER_PI(Real).x, n);                           \
            r = multiply_add(multiple, -HALF_PI(Real).x, r);                                       \
            r = multiply_add(multiple, -HALF_PI(Real).y, r);                                       \
            r = multiply_add(multiple,                                                             \
                             BY_PRECISION(Real, 1.71512451e-15, 1.4973849048591698e-33lf), r);     \
            limit = POWER_OF_TWO(Real, BY_PRECISION(Real, 17, 31));                                \
        }                                                                                          \
        [[dont_flatten]] if (x >= limit) {                                                         \
            r = pair_value(pair_multiply(quarter_turn_fraction(x, n), HALF_PI(Real)));             \
            r = isinf(x) ? REAL_NAN(Real) : r * POWER_OF_TWO(Real, -62);                           \
        }                                                                                          \
        return r;                                                                                  \
    }
FOR_BOTH_PRECISIONS(DEFINE_ANGLE_REDUCTION)
