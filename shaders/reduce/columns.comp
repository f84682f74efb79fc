// Reduces each column of a fused source, seen as a matrix of extent by outputs. An invocation
// takes four neighbouring columns; the lanes that share them take turns along the rows.

#include "reduce/parameters.glsl"
#include "reduce/accumulator.glsl"

// One lane's share of `count` columns: every `step`-th row, from `begin` on.
Accumulator[4] walk_columns(Index column, int count, Index begin, Index end, Index step, int walk,
                            Known known[4]) {
    Accumulator totals[4] = Accumulator[4](nothing(), nothing(), nothing(), nothing());
    for (Index first = begin; first < end; first += QUADS_IN_FLIGHT * step) {
        Term terms[QUADS_IN_FLIGHT][4];
        [[unroll]] for (int turn = 0; turn < QUADS_IN_FLIGHT; ++turn) {
            Index row = first + turn * step < end ? first + turn * step : first;
            terms[turn] = fetch_terms(walk, row * p.outputs + column, count, known);
        }
        [[unroll]] for (int turn = 0; turn < QUADS_IN_FLIGHT; ++turn) {
            Index row = first + turn * step;
            [[unroll]] for (int at = 0; at < 4; ++at) {
                if (row < end) {
                    totals[at] = join(walk, totals[at], start(terms[turn][at], column + at, row));
                }
            }
        }
    }
    return totals;
}

void main() {
    uint lanes = 1u << p.lane_bits;
    uint across = uint(WORKGROUP_SIZE) >> p.lane_bits;
    uint lane = gl_LocalInvocationID.x / across;
    // Workgroups that run together share their rows. With a split each they would reach into every
    // page of the array at once, which is nine times slower at 10 GB (H200).
    Index split = workgroup_index();
    Index column_group = split_off(split, p.groups);
    Index column = 4 * (column_group * Index(across) + Index(gl_LocalInvocationID.x & (across - 1)));
    int count = split < p.splits.value ? int(clamp(p.outputs - column, Index(0), Index(4))) : 0;

    Index begin = split * p.split_length;
    Index end = count > 0 ? min(begin + p.split_length, p.extent) : begin;
    Known known[4];
    [[unroll]] for (int walk = 0; walk < WALKS; ++walk) {
        Accumulator totals[4] =
            walk_columns(column, count, begin + Index(lane), end, Index(lanes), walk, known);
        [[unroll]] for (int at = 0; at < 4; ++at) {
            if (walk < FOLDING_WALKS) {
                Accumulator total = join_lanes(walk, totals[at], lane, lanes, across);
                settle(walk, walk + 1 < WALKS ? share_total(total, lane, across) : total, known[at]);
                barrier();
            }
        }
    }
    [[unroll]] for (int at = 0; at < 4; ++at) {
        if (at < count && lane == 0) {
            write_line(column + at, column + at, split, known[at]);
        }
    }
    report_faults();
}
