// Adds the rows of a fused source, a matrix of `columns`, to the rows of a zeroed table that the
// `indices` pick. A workgroup takes `part_length` elements. Floats take two launches: one
// FINDS_MARKS, and the other adds them in the fixed point that those `marks` set.
//
// Indices out of bounds are left out, and reported if `reports`.

#include "common/fault.glsl"

parameters {
#include "index/pick_fields.glsl"
    InOut table;
    Input marks;
    Fault fault;
    Index part_length;
    Index reach;  // beyond every position that is computed
    Divisor columns;
    uint slots;
    uint copies;
    uint reports;
};

#include "index/picks.glsl"
#include "tally/table.glsl"

#if FETCHED_IS_FLOAT
#include "tally/fixed_point.glsl"
#endif

// A light source keeps several loads in flight.
const int IN_FLIGHT = FUSED_IS_LIGHT ? WANTED_IN_FLIGHT : 1;

uvec4 term_of(FETCHED value, uint bin) {
#if FINDS_MARKS
    return uvec4(mark_of(value), 0, 0, 0);
#elif FETCHED_IS_FLOAT
    return to_fixed(value, load_bits4(address_of(p.marks, Index(bin), 4)));
#else
    return uvec4(unpackUint2x32(uint64_t(value)), 0, 0);
#endif
}

void main() {
    Index begin = workgroup_index() * p.part_length;
    if (begin >= p.fused_count) {
        return;
    }
    Index end = min(begin + p.part_length, p.fused_count);
    // Index 0 is in bounds, so here it stands for none.
    int64_t bad_index = 0;
    open_slots();
    for (Index first = begin + Index(gl_LocalInvocationID.x); first < end;
         first += IN_FLIGHT * WORKGROUP_SIZE) {
        FETCHED values[IN_FLIGHT];
        int64_t indices[IN_FLIGHT];
        uint columns[IN_FLIGHT];
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            Index at = min(first + turn * WORKGROUP_SIZE, end - 1);
            values[turn] = fetch(at);
            columns[turn] = uint(split_off(at, p.columns));
            indices[turn] = index_at(at);
        }
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            int64_t row = row_of(indices[turn]);
            if (!is_in_bounds(row)) {
                bad_index = indices[turn];
            } else if (first + turn * WORKGROUP_SIZE < end) {
                uint bin = uint(row) * uint(p.columns.value) + columns[turn];
                deposit(bin, term_of(values[turn], bin));
            }
        }
    }
    close_slots();
    if (bad_index != 0 && p.reports != 0) {
        report_fault(p.fault, bad_index, p.extent);
    }
}
