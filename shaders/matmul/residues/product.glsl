// The arguments and the results of the products of planes; see moduli.glsl. A workgroup multiplies
// one tile of one plane.
//
// A first launch multiplies the magnitudes, and marks the tiles where the rounding of the operands
// could matter. A second multiplies the other planes for the other tiles, and keeps the remainders.

#include "matmul/residues/moduli.glsl"

parameters {
    Input a;
    Input b;
    Input a_notes;
    Input b_notes;
    InOut doubts;      // one for each batch and tile; zero at first
    InOut remainders;  // batches by tiles by moduli by TILE by TILE
    Index batches;
    Index slabs;
    Divisor row_tiles;
    Divisor column_tiles;
    Divisor plane_count;
    uint first_plane;
    int least_magnitude;
};

uint plane;
Index tile;
// Where the tile's first slabs and its lines' notes start.
uint64_t a_slabs;
uint64_t b_slabs;
uint64_t a_notes;
uint64_t b_notes;

uint64_t first_slab(uint64_t planes, Index batch, Index own_tile, Index tiles) {
    Index slabs_before = ((batch * Index(PLANES) + Index(plane)) * tiles + own_tile) * p.slabs;
    return address_of(planes, slabs_before, TILE * SLAB_DEPTH);
}

// Returns whether the workgroup has work.
bool locate_product() {
    Index batch = workgroup_index();
    Index column_tile = split_off(batch, p.column_tiles);
    Index row_tile = split_off(batch, p.row_tiles);
    plane = p.first_plane + uint(split_off(batch, p.plane_count));
    if (batch >= p.batches) {
        return false;
    }
    tile = (batch * p.row_tiles.value + row_tile) * p.column_tiles.value + column_tile;
    a_slabs = first_slab(p.a, batch, row_tile, p.row_tiles.value);
    b_slabs = first_slab(p.b, batch, column_tile, p.column_tiles.value);
    a_notes = address_of(p.a_notes, batch * p.row_tiles.value + row_tile, 4 * TILE);
    b_notes = address_of(p.b_notes, batch * p.column_tiles.value + column_tile, 4 * TILE);
    return plane == MAGNITUDES || load_bits4(address_of(p.doubts, tile, 4)) == 0;
}

bool in_doubt(int magnitude, uint of_a, uint of_b) {
    bool rounded = ((of_a | of_b) & ROUNDED) != 0 && (of_a & of_b & NONZERO) != 0;
    return ((of_a | of_b) & OUT_OF_RANGE) != 0 || rounded && magnitude < p.least_magnitude;
}

bool doubt = false;

// Takes four neighbouring sums of a row of the tile.
void write_quad(uint row, uint column, ivec4 sums) {
    if (plane == MAGNITUDES) {
        uint of_a = load_bits4(a_notes + 4 * row);
        uvec4 of_b = Words4(b_notes + 4 * column).value;
        [[unroll]] for (int lane = 0; lane < 4; ++lane) {
            doubt = in_doubt(sums[lane], of_a, of_b[lane]) || doubt;
        }
        return;
    }
    uint bytes = 0;
    [[unroll]] for (int lane = 0; lane < 4; ++lane) {
        // The multiple of the modulus makes a sum of 2 ** 13 terms positive.
        bytes |= remainder_of(uint(sums[lane]) + (moduli[plane] << 20), plane) << 8 * lane;
    }
    uint64_t first = address_of(p.remainders, tile * Index(MODULUS_COUNT) + Index(plane), TILE * TILE);
    store_bits4(first + row * TILE + column, bytes);
}

void report_doubt() {
    if (doubt) {
        atomicOr(Word(address_of(p.doubts, tile, 4)).value, 1u);
    }
}
