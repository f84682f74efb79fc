// Reduces each column of a fused source, seen as a matrix of extent by outputs. An invocation
// takes four neighbouring columns; the lanes that share them take turns along the rows.

#include "reduce/parameters.glsl"
#include "reduce/accumulator.glsl"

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
    Accumulator totals[4] = Accumulator[4](nothing(), nothing(), nothing(), nothing());
    Index step = Index(lanes);
    for (Index first = begin + Index(lane); first < end; first += QUADS_IN_FLIGHT * step) {
        FETCHED values[QUADS_IN_FLIGHT][4];
        [[unroll]] for (int turn = 0; turn < QUADS_IN_FLIGHT; ++turn) {
            Index row = first + turn * step < end ? first + turn * step : first;
            values[turn] = fetch_quad(row * p.outputs + column, count);
        }
        [[unroll]] for (int turn = 0; turn < QUADS_IN_FLIGHT; ++turn) {
            Index row = first + turn * step;
            [[unroll]] for (int at = 0; at < 4; ++at) {
                if (row < end) {
                    totals[at] = join(totals[at], start(values[turn][at], column + at, row));
                }
            }
        }
    }
    [[unroll]] for (int at = 0; at < 4; ++at) {
        Accumulator total = join_lanes(totals[at], lane, lanes, across);
        if (at < count && lane == 0) {
            write_result(column + at, split, total);
        }
        barrier();
    }
}
