// The inner products of `weighted` with `rows` rows of a basis, and then with `vector`. A workgroup
// takes a part of SUMS of them, and its neighbours read the same part of `weighted`.

#include "linalg/scalar.glsl"
#include "krylov/progress.glsl"
#include "krylov/sums.glsl"

parameters {
    Input basis;
    Input vector;
    Input weighted;
    Input progress;
    Output partials;
    Index rows;
    Index extent;
    Index part_length;
    Index parts;
    Divisor blocks;
    int pass;
};

void main() {
    if (was_settled_before(p.progress, p.pass)) {
        return;
    }
    Index part = workgroup_index();
    Index first_row = split_off(part, p.blocks) * SUMS;
    uint64_t starts[SUMS];
    [[unroll]] for (int at = 0; at < SUMS; ++at) {
        Index row = first_row + at;
        starts[at] = row < p.rows ? address_of(p.basis, row * p.extent, T_BYTES) : p.vector;
    }
    T sums[SUMS];
    clear(sums);
    Index begin = part * p.part_length;
    Index end = begin + min(p.part_length, p.extent - begin);
    for (Index place = begin + Index(gl_LocalInvocationID.x); place < end; place += WORKGROUP_SIZE) {
        T weight = T_load(p.weighted, place);
        [[unroll]] for (int at = 0; at < SUMS; ++at) {
            sums[at] = add_product(sums[at], conjugate(T_load(starts[at], place)), weight);
        }
    }
    store_partials(p.partials, first_row, p.parts, part, sums);
}
