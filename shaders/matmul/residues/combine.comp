// Finds each result from its remainders by the Chinese remainder theorem, and rounds it once; see
// moduli.glsl. A tile that is in doubt gets NaN. An invocation takes four neighbours of a row.

#include "matmul/residues/moduli.glsl"

parameters {
    Input remainders;
    Input doubts;
    Input a_squares;
    Input b_squares;
    InOut c;
    Index batches;
    Index rows;
    Index columns;
    Index batch_stride;
    Index row_stride;
    Divisor row_tiles;
    Divisor column_tiles;
};

// Numbers modulo 2 ** 128, lowest word first. A weight leaves one with its modulus and nothing with
// the others, and its share is what part of the moduli's product it is.
const uvec4 weights[MODULUS_COUNT] = uvec4[](WEIGHTS);
const uint shares[MODULUS_COUNT] = uint[](SHARES);
const uvec4 negated_product = NEGATED_PRODUCT;

// The number nearest to zero that has one byte of each word as its remainder, in two's complement.
u64vec2 whole_number(uint words[MODULUS_COUNT], int lane) {
    u64vec4 sums = u64vec4(0);
    uint products = 1u << (SHARE_BITS - 1);
    [[unroll]] for (uint plane = 0; plane < MODULUS_COUNT; ++plane) {
        uint remainder = bitfieldExtract(words[plane], 8 * lane, 8);
        sums += u64vec4(weights[plane]) * uint64_t(remainder);
        products += shares[plane] * remainder;
    }
    sums += u64vec4(negated_product) * uint64_t(products >> SHARE_BITS);
    uint64_t second = sums.y + (sums.x >> 32);
    return u64vec2(sums.x + (sums.y << 32), sums.z + (second >> 32) + (sums.w << 32));
}

int leading_zeros(uint64_t number) {
    uvec2 words = unpackUint2x32(number);
    return words.y != 0 ? 31 - findMSB(words.y) : 63 - findMSB(words.x);
}

// The bits of the float64 nearest to number * 2 ** exponent.
uint64_t rounded(u64vec2 number, int exponent) {
    uint64_t sign = number.y & 1ul << 63;
    if (sign != 0) {
        number = u64vec2(-number.x, ~number.y + uint64_t(number.x == 0));
    }
    if (number.y == 0) {
        number = number.yx;
        exponent -= 64;
    }
    int shift = leading_zeros(number.y) & 63;
    uint64_t top = number.y << shift | number.x >> 1 >> 63 - shift;
    top |= uint64_t(number.x << shift != 0);
    uint64_t significand = (top >> 11) + ((top & 0x7FFul) + 0x3FFul + (top >> 11 & 1ul) >> 11);
    // The significand's leading bit adds one to the exponent, or two if it was rounded up to that.
    return number.y == 0 ? 0ul : sign | (uint64_t(exponent - shift + 127 + 1022) << 52) + significand;
}

void main() {
    const Index TILE_QUADS = TILE * TILE / 4;
    Index tile = invocation_index() / TILE_QUADS;
    Index quad = invocation_index() % TILE_QUADS;
    Index batch = tile;
    Index column = split_off(batch, p.column_tiles) * TILE + quad % (TILE / 4) * 4;
    Index row = split_off(batch, p.row_tiles) * TILE + quad / (TILE / 4);
    if (batch >= p.batches || row >= p.rows || column >= p.columns) {
        return;
    }
    const uint64_t NOT_A_NUMBER = 0x7FF8000000000000ul;
    u64vec4 results = u64vec4(NOT_A_NUMBER);
    if (load_bits4(address_of(p.doubts, tile, 4)) == 0) {
        uint64_t first = address_of(p.remainders, tile * Index(MODULUS_COUNT) * TILE_QUADS + quad, 4);
        uint words[MODULUS_COUNT];
        [[unroll]] for (uint plane = 0; plane < MODULUS_COUNT; ++plane) {
            words[plane] = load_bits4(first + plane * TILE * TILE);
        }
        int of_row = norm_exponent(p.a_squares, batch * p.rows + row) - 2 * NORM_BITS;
        [[unroll]] for (int lane = 0; lane < 4; ++lane) {
            Index line = batch * p.columns + min(column + lane, p.columns - 1);
            results[lane] = rounded(whole_number(words, lane), of_row + norm_exponent(p.b_squares, line));
        }
    }
    uint64_t address = address_of(p.c, batch * p.batch_stride + row * p.row_stride + column, 8);
    if (column + 4 <= p.columns && (uint(address) & 15u) == 0) {
        store_quad_bits8(address, results.x, results.y, results.z, results.w);
        return;
    }
    [[unroll]] for (int lane = 0; lane < 4; ++lane) {
        if (column + lane < p.columns) {
            store_bits8(address + 8 * lane, results[lane]);
        }
    }
}
