// Multiplies planes of bytes on any device, in float32, which holds their sums exactly; see
// product.glsl. Needs a TILE of 64, a SLAB_DEPTH of 16, and 128 invocations.

#include "matmul/residues/product.glsl"

const uint OWN_ROWS = 8;
const uint QUADS = TILE / 4;
// So many slabs add up to 2 ** 23 to a sum.
const int EXACT_SLABS = 512 / SLAB_DEPTH;
const float ENOUGH_MAGNITUDE = 1 << 22;

// For each operand and depth, the tile's lines.
shared vec4 staged[2][SLAB_DEPTH][QUADS];

// The same word of four lines.
ivec4 fetch_words(uint64_t first) {
    return ivec4(load_bits4(first), load_bits4(first + SLAB_DEPTH),
                 load_bits4(first + 2 * SLAB_DEPTH), load_bits4(first + 3 * SLAB_DEPTH));
}

// Small sums that mean the same.
vec4 shrunk(vec4 sums) {
    if (plane == MAGNITUDES) {
        return min(sums, ENOUGH_MAGNITUDE);
    }
    float modulus = float(moduli[plane]);
    return sums - modulus * floor(sums * (1.0 / modulus));
}

void main() {
    if (!locate_product()) {
        return;
    }
    uint quad = gl_LocalInvocationID.x % QUADS;
    uint band = gl_LocalInvocationID.x / QUADS;
    uint operand = band / 4;
    uint first_depth = band % 4 * 4;
    uint64_t address = (operand == 0 ? a_slabs : b_slabs) + 4 * quad * SLAB_DEPTH + first_depth;
    ivec4 words = fetch_words(address);
    vec4 sums[OWN_ROWS];
    [[unroll]] for (uint row = 0; row < OWN_ROWS; ++row) {
        sums[row] = vec4(0);
    }
    for (Index left = p.slabs; left > 0; --left) {
        [[unroll]] for (int at = 0; at < 4; ++at) {
            staged[operand][first_depth + at][quad] = vec4(bitfieldExtract(words, 8 * at, 8));
        }
        words = fetch_words(address += left > 1 ? TILE * SLAB_DEPTH : 0);
        barrier();
        [[unroll]] for (uint depth = 0; depth < SLAB_DEPTH; ++depth) {
            vec4 of_a[2] = vec4[](staged[0][depth][2 * band], staged[0][depth][2 * band + 1]);
            vec4 of_b = staged[1][depth][quad];
            [[unroll]] for (uint row = 0; row < OWN_ROWS; ++row) {
                sums[row] = fma(vec4(of_a[row / 4][row % 4]), of_b, sums[row]);
            }
        }
        barrier();
        if ((left & EXACT_SLABS - 1) == 0) {
            [[unroll]] for (uint row = 0; row < OWN_ROWS; ++row) {
                sums[row] = shrunk(sums[row]);
            }
        }
    }
    [[unroll]] for (uint row = 0; row < OWN_ROWS; ++row) {
        write_quad(band * OWN_ROWS + row, 4 * quad, ivec4(sums[row]));
    }
    report_doubt();
}
