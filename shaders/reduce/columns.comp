// Reduces each column of a fused source, seen as a matrix of extent by outputs. An invocation
// takes four neighbouring columns; the lanes that share them take turns along the rows.

#include "reduce/parameters.glsl"
#include "reduce/accumulator.glsl"
#include "reduce/spread.glsl"

// One lane's share of `count` columns: every `step`-th row, from `begin` on.
Accumulator[4] walk_columns(Index column, int count, Index begin, Index end, Index step, int walk,
                            FETCHED means[4]) {
    Accumulator totals[4] = Accumulator[4](nothing(), nothing(), nothing(), nothing());
    for (Index first = begin; first < end; first += QUADS_IN_FLIGHT * step) {
        FETCHED values[QUADS_IN_FLIGHT][4];
        [[unroll]] for (int turn = 0; turn < QUADS_IN_FLIGHT; ++turn) {
            Index row = first + turn * step < end ? first + turn * step : first;
            values[turn] = fetch_quad(row * p.outputs + column, count);
        }
        [[unroll]] for (int turn = 0; turn < QUADS_IN_FLIGHT; ++turn) {
            Index row = first + turn * step;
            [[unroll]] for (int at = 0; at < 4; ++at) {
                if (row < end) {
                    FETCHED term = term_of(values[turn][at], walk, means[at]);
                    totals[at] = join(totals[at], start(term, column + at, row));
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
    FETCHED means[4] = FETCHED[4](IDENTITY, IDENTITY, IDENTITY, IDENTITY);
    [[unroll]] for (int walk = 0; walk < WALKS; ++walk) {
        Accumulator totals[4] =
            walk_columns(column, count, begin + Index(lane), end, Index(lanes), walk, means);
        [[unroll]] for (int at = 0; at < 4; ++at) {
            Accumulator total = join_lanes(totals[at], lane, lanes, across);
            if (walk + 1 < WALKS) {
                means[at] = share_mean(total, lane, across);
            } else if (at < count && lane == 0) {
                write_result(column + at, split, outcome_of(total));
            }
            barrier();
        }
    }
}
