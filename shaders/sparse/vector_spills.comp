// Prepares the product of a CSR matrix with a vector: finds the border of each tile and of the
// path's end, and sums the spills. See vector_tiles.glsl. A workgroup takes up to WORKGROUP_SIZE
// tiles that lie far apart, so that all workgroups share a long row.

parameters {
#include "sparse/csr_fields.glsl"
    Output borders;
    InOut spills;  // written only for the tiles that have one
    Index tiles;
    Index workgroups;
};

#include "sparse/vector_tiles.glsl"

shared Index spill_begins[WORKGROUP_SIZE];
shared Index spill_ends[WORKGROUP_SIZE];
shared uint turns_with_spills[WORKGROUP_SIZE / 32];

void main() {
    int own = int(gl_LocalInvocationID.x);
    Index first_tile = workgroup_index();
    if (first_tile >= p.workgroups) {
        return;
    }
    if (own < WORKGROUP_SIZE / 32) {
        turns_with_spills[own] = 0u;
    }
    barrier();
    Index tile = first_tile + own * p.workgroups;
    if (tile <= p.tiles) {
        Border border = find_border(tile);
        PLACE_store(p.borders, 3 * tile, PLACE(border.row));
        PLACE_store(p.borders, 3 * tile + 1, PLACE(border.entry));
        PLACE_store(p.borders, 3 * tile + 2, PLACE(border.cut));
        if (border.cut < border.entry && tile < p.tiles) {
            spill_begins[own] = border.cut;
            spill_ends[own] = min(border.entry, border.cut + TILE);
            atomicOr(turns_with_spills[own / 32], 1u << (own % 32));
        }
    }
    barrier();
    for (int word = 0; word < WORKGROUP_SIZE / 32; ++word) {
        for (uint left = turns_with_spills[word]; left != 0u; left &= left - 1u) {
            int turn = 32 * word + findLSB(left);
            pool(share_of_terms(spill_begins[turn], spill_ends[turn]));
            if (own == 0) {
                T_store(p.spills, first_tile + turn * p.workgroups, add_tops(T(0), 0, TOPS));
            }
        }
    }
    report_if_corrupt();
}
