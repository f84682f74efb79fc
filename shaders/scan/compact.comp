// Copies the elements of a fused source whose bit is set into a contiguous array, in order. Words
// and tiles are those of pack_mask.comp; `tile_ends` holds the running total of the tiles' counts.

#include "scan/workgroup_sum.glsl"

parameters {
    Output result;
    Input words;
    Input tile_ends;
};

const int TILE = 32 * WORKGROUP_SIZE;
// This many loads are in flight together.
const int BATCH = 8;

// Each word of the tile, and the number of bits that are set before it.
shared uvec2 ranked_words[WORKGROUP_SIZE];

void main() {
    Index tile = workgroup_index();
    if (tile > (p.fused_count - 1) / TILE) {
        return;
    }
    uint own = gl_LocalInvocationID.x;
    Index start = tile == 0 ? 0 : Index(load_bits8(address_of(p.tile_ends, tile - 1, 8)));
    uint word = load_bits4(address_of(p.words, invocation_index(), 4));
    ranked_words[own] = uvec2(word, sum_before(uint(bitCount(word))));
    barrier();

    uint bit = 1u << (own % 32);
    [[dont_unroll]] for (uint first = own; first < TILE; first += BATCH * WORKGROUP_SIZE) {
        FETCHED values[BATCH];
        int ranks[BATCH];
        [[unroll]] for (uint item = 0; item < BATCH; ++item) {
            uint at = first + item * WORKGROUP_SIZE;
            uvec2 ranked = ranked_words[at / 32];
            bool kept = (ranked.x & bit) != 0;
            ranks[item] = kept ? int(ranked.y) + bitCount(ranked.x & (bit - 1)) : -1;
            values[item] = fetch(tile * TILE + Index(kept ? at : 0));
        }
        [[unroll]] for (uint item = 0; item < BATCH; ++item) {
            if (ranks[item] >= 0) {
                FETCHED_store(p.result, start + ranks[item], values[item]);
            }
        }
    }
}
