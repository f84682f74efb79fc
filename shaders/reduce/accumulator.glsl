// What a reduction carries, and how the lanes of a workgroup join theirs.
//
// Most reductions are folds of a fused program, for which grilly/_compiler/folds.py writes that.
// The others fetch a source and carry something beside its values; see reduce/extras.glsl.
// The order of all steps is fixed, so results repeat bit for bit.

#ifdef FUSED_FOLDS
#define Term Accumulator

Accumulator start(Term term, Index output_index, Index position) { return term; }
#else
#include "reduce/extras.glsl"
#endif

shared Accumulator lane_totals[WORKGROUP_SIZE];

// Joins `lanes` invocations that lie `spacing` apart; lane 0 gets the total. `lanes` is a power
// of two, and the whole workgroup must call this.
Accumulator join_lanes(int walk, Accumulator total, uint lane, uint lanes, uint spacing) {
    uint own = gl_LocalInvocationID.x;
    for (uint distance = lanes / 2; distance > 0; distance /= 2) {
        if (lane >= distance && lane < 2 * distance) {
            lane_totals[own] = total;
        }
        barrier();
        if (lane < distance) {
            total = join(walk, total, lane_totals[own + distance * spacing]);
        }
    }
    return total;
}

// Gives every lane the total that lane 0 has. The whole workgroup must call this.
Accumulator share_total(Accumulator total, uint lane, uint spacing) {
    uint first = gl_LocalInvocationID.x - lane * spacing;
    if (lane == 0) {
        lane_totals[first] = total;
    }
    barrier();
    return lane_totals[first];
}
