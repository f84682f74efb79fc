// Reduces each row of a fused source, seen as a matrix of outputs by extent. A workgroup takes
// one part of one or more rows; neighbouring lanes read neighbouring quads.

#include "reduce/parameters.glsl"
#include "reduce/accumulator.glsl"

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
    Accumulator totals[4] = Accumulator[4](nothing(), nothing(), nothing(), nothing());
    Index step = 4 * Index(lanes);
    for (Index first = begin + 4 * Index(lane); first < end; first += QUADS_IN_FLIGHT * step) {
        FETCHED values[QUADS_IN_FLIGHT][4];
        [[unroll]] for (int turn = 0; turn < QUADS_IN_FLIGHT; ++turn) {
            Index column = first + turn * step < end ? first + turn * step : first;
            values[turn] = fetch_quad(row * p.extent + column, int(min(end - column, 4)));
        }
        [[unroll]] for (int turn = 0; turn < QUADS_IN_FLIGHT; ++turn) {
            [[unroll]] for (int at = 0; at < 4; ++at) {
                Index column = first + turn * step + at;
                if (column < end) {
                    totals[at] = join(totals[at], start(values[turn][at], row, column));
                }
            }
        }
    }
    Accumulator total = join(join(totals[0], totals[1]), join(totals[2], totals[3]));
    total = join_lanes(total, lane, lanes, 1);
    if (active_row && lane == 0) {
        write_result(row, split, total);
    }
}
