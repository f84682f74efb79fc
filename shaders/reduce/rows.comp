// Reduces each row of a fused source, seen as a matrix of outputs by extent. A workgroup takes
// one part of one or more rows; neighbouring lanes read neighbouring quads.

#include "reduce/parameters.glsl"
#include "reduce/accumulator.glsl"

// One lane's share of a row: every `step` elements a quad, from `begin` on.
Accumulator walk_row(Index row, Index begin, Index end, Index step, int walk, Known known) {
    Known alike[4] = Known[4](known, known, known, known);
    Accumulator totals[4] = Accumulator[4](nothing(), nothing(), nothing(), nothing());
    for (Index first = begin; first < end; first += QUADS_IN_FLIGHT * step) {
        Term terms[QUADS_IN_FLIGHT][4];
        [[unroll]] for (int turn = 0; turn < QUADS_IN_FLIGHT; ++turn) {
            Index column = first + turn * step < end ? first + turn * step : first;
            int count = int(min(end - column, 4));
            terms[turn] = fetch_terms(walk, row * p.extent + column, count, alike);
        }
        [[unroll]] for (int turn = 0; turn < QUADS_IN_FLIGHT; ++turn) {
            [[unroll]] for (int at = 0; at < 4; ++at) {
                Index column = first + turn * step + at;
                if (column < end) {
                    totals[at] = join(walk, totals[at], start(terms[turn][at], row, column));
                }
            }
        }
    }
    return join(walk, join(walk, totals[0], totals[1]), join(walk, totals[2], totals[3]));
}

void main() {
    uint lanes = 1u << p.lane_bits;
    uint lane = gl_LocalInvocationID.x & (lanes - 1);
    Index row_group = workgroup_index();
    Index split = split_off(row_group, p.splits);
    Index row = row_group * Index(WORKGROUP_SIZE >> p.lane_bits) +
                Index(gl_LocalInvocationID.x >> p.lane_bits);
    bool active_row = row < p.outputs;

    Index begin = split * p.split_length;
    Index end = active_row ? min(begin + p.split_length, p.extent) : begin;
    Known known;
    [[unroll]] for (int walk = 0; walk < WALKS; ++walk) {
        Accumulator total = walk_row(row, begin + 4 * Index(lane), end, 4 * Index(lanes), walk, known);
        if (walk < FOLDING_WALKS) {
            total = join_lanes(walk, total, lane, lanes, 1);
            settle(walk, walk + 1 < WALKS ? share_total(total, lane, 1) : total, known);
        }
    }
    if (active_row && lane == 0) {
        write_line(row, row * p.extent, split, known);
    }
    report_faults();
}
