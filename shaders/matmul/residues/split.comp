// Writes a fused float64 operand as planes of bytes; see moduli.glsl. An invocation takes one run.
//
// The source is batches by lines by depth if ALONG_DEPTH, and else batches by depth by lines.

#include "matmul/residues/moduli.glsl"

parameters {
    Input squares;
    InOut notes;  // of each line of the planes; zero at first
    Output planes;
    Index batches;
    Index lines;
    Index depth;
    Divisor tiles;
    Divisor slabs;
    uint magnitude_shift;
};

// A whole number plus 2 ** NORM_BITS has three limbs. For each modulus, these give the remainders
// of the upper limbs' weights, and of 128 less what was added.
const uint LIMB_BITS = 21;
const uvec3 limb_weights[MODULUS_COUNT] = uvec3[](LIMB_WEIGHTS);

// The magnitude of a float64, as the nearest whole number of units.
uint64_t in_units(uint64_t bits, int unit_exponent, inout uint note) {
    uint64_t significand = bits & 0xFFFFFFFFFFFFFul | 1ul << 52;
    int shift = (int(bits >> 52) & 0x7FF) - 1075 - unit_exponent;
    int lost = clamp(-shift, 0, 63);
    uint64_t whole = (significand + (1ul << lost >> 1)) >> lost;
    if (bits << 1 != 0) {
        note |= whole << lost == significand ? NONZERO : NONZERO | ROUNDED;
    }
    return whole << max(shift, 0);
}

void main() {
    Index batch = invocation_index() / Index(SLAB_RUNS);
    Index run = invocation_index() % Index(SLAB_RUNS);
    Index slab = split_off(batch, p.slabs);
    Index tile = split_off(batch, p.tiles);
    if (batch >= p.batches) {
        return;
    }
    Index line = tile * TILE + run / Index(LINE_RUNS);
    Index first = slab * SLAB_DEPTH + run % Index(LINE_RUNS) * 16;
    int exponent = norm_exponent(p.squares, batch * p.lines + min(line, p.lines - 1));
    uint note = line < p.lines && exponent > HIGHEST_NORM_EXPONENT ? OUT_OF_RANGE : 0;
    bool present = line < p.lines && note == 0;

    uvec3 limbs[16];
    uvec4 magnitudes = uvec4(0);
    [[unroll]] for (int quad = 0; quad < 4; ++quad) {
        Index at = first + 4 * quad;
        int count = present ? int(clamp(p.depth - at, Index(0), Index(4))) : 0;
        double values[4] = double[4](0, 0, 0, 0);
        if (ALONG_DEPTH && count > 0) {
            values = fetch_quad((batch * p.lines + line) * p.depth + at, count);
        }
        [[unroll]] for (int lane = 0; lane < 4; ++lane) {
            if (!ALONG_DEPTH && lane < count) {
                values[lane] = fetch((batch * p.depth + at + lane) * p.lines + line);
            }
        }
        [[unroll]] for (int lane = 0; lane < 4; ++lane) {
            uint64_t bits = lane < count ? doubleBitsToUint64(values[lane]) : 0ul;
            uint64_t whole = in_units(bits, exponent - NORM_BITS, note);
            magnitudes[quad] |= min(uint(whole >> p.magnitude_shift), 127u) << 8 * lane;
            uint64_t raised = (1ul << NORM_BITS) + (int64_t(bits) < 0 ? -whole : whole);
            limbs[4 * quad + lane] =
                uvec3(raised, raised >> LIMB_BITS, raised >> 2 * LIMB_BITS) & (1u << LIMB_BITS) - 1;
        }
    }
    if (note != 0) {
        atomicOr(Word(address_of(p.notes, batch * p.tiles.value * TILE + line, 4)).value, note);
    }

    Index plane_runs = p.tiles.value * p.slabs.value * Index(SLAB_RUNS);
    Index at = batch * Index(PLANES) * plane_runs + (tile * p.slabs.value + slab) * Index(SLAB_RUNS) + run;
    for (uint plane = 0; plane < MODULUS_COUNT; ++plane, at += plane_runs) {
        uvec3 weights = limb_weights[plane];
        uvec4 words = uvec4(0);
        [[unroll]] for (int element = 0; element < 16; ++element) {
            uvec3 limb = limbs[element];
            uint folded = limb.x + limb.y * weights.x + limb.z * weights.y + weights.z;
            words[element / 4] |= remainder_of(folded, plane) << 8 * (element % 4);
        }
        // Takes the 128 away again, which leaves signed bytes.
        Words4(address_of(p.planes, at, 16)).value = words ^ 0x80808080u;
    }
    Words4(address_of(p.planes, at, 16)).value = magnitudes;
}
