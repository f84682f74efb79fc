// Packs a fused mask into bits and counts them. A workgroup takes a tile of 32 elements to an
// invocation; bit b of word w stands for element 32 w + b, and bits past the end are zero.

parameters {
    Output words;
    Output tile_counts;
};

const int TILE = 32 * WORKGROUP_SIZE;

shared uint nibbles[WORKGROUP_SIZE];
shared uint tile_count;

void main() {
    Index tile = workgroup_index();
    if (tile > (p.fused_count - 1) / TILE) {
        return;
    }
    uint own = gl_LocalInvocationID.x;
    if (own == 0) {
        tile_count = 0;
    }
    // Neighbouring invocations read neighbouring quads, so each holds eight that lie far apart.
    uint held = 0;
    [[unroll]] for (int step = 0; step < 8; ++step) {
        Index at = tile * TILE + 4 * (step * WORKGROUP_SIZE + Index(own));
        int count = int(clamp(p.fused_count - at, Index(0), Index(4)));
        bool set[4] = fetch_quad(count > 0 ? at : 0, count);
        uint nibble = uint(set[0]) | uint(set[1]) << 1 | uint(set[2]) << 2 | uint(set[3]) << 3;
        held |= (nibble & ((1u << count) - 1)) << (4 * step);
    }
    nibbles[own] = held;
    barrier();

    uint word = 0;
    [[unroll]] for (uint part = 0; part < 8; ++part) {
        uint quad = 8 * own + part;
        uint nibble = (nibbles[quad % WORKGROUP_SIZE] >> (4 * (quad / WORKGROUP_SIZE))) & 15u;
        word |= nibble << (4 * part);
    }
    store_bits4(address_of(p.words, invocation_index(), 4), word);
    atomicAdd(tile_count, uint(bitCount(word)));
    barrier();
    if (own == 0) {
        store_bits4(address_of(p.tile_counts, tile, 4), tile_count);
    }
}
