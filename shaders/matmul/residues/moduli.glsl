// A float64 product from exact products of bytes: scheme II of Ozaki, Uchino and Imamura
// (arXiv:2504.08009).
//
// A line is a row of A or a column of B. Each is rounded to whole numbers of a unit of its own, a
// power of two that brings its 2-norm just under 2 ** NORM_BITS. A sum of their products is then less
// than half the product of the moduli, so its remainders tell it exactly.
//
// An operand is stored as planes of bytes: one for each modulus, and last its magnitudes, coarsely.
// A plane is made of slabs of TILE lines by SLAB_DEPTH, in C order, and is padded with zeros.

const uint MODULUS_COUNT = 16;
const uint MAGNITUDES = MODULUS_COUNT;
const uint PLANES = MODULUS_COUNT + 1;
const uint moduli[MODULUS_COUNT] = uint[](MODULI);
const uint reciprocals[MODULUS_COUNT] = uint[](RECIPROCALS);  // 2 ** 39 over each, rounded up

// Bytes move in runs of 16.
const uint LINE_RUNS = SLAB_DEPTH / 16;
const uint SLAB_RUNS = TILE * LINE_RUNS;

// What is known of a line.
const uint NONZERO = 1;
const uint ROUNDED = 2;
const uint OUT_OF_RANGE = 4;

// Between these exponents of two norms, every result is a normal number.
const int LOWEST_NORM_EXPONENT = -440;
const int HIGHEST_NORM_EXPONENT = 500;

// Of a power of two above the line's norm. `squares` holds the sums of the lines' squares.
int norm_exponent(uint64_t squares, Index line) {
    int biased = int(load_bits8(address_of(squares, line, 8)) >> 52) & 0x7FF;
    return max((biased - 1023 + 2) >> 1, LOWEST_NORM_EXPONENT);
}

// The number must be below 2 ** 31.
uint remainder_of(uint number, uint plane) {
    uint high;
    uint low;
    umulExtended(number, reciprocals[plane], high, low);
    return number - (high >> 7) * moduli[plane];
}
