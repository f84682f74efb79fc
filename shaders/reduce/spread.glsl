// If SPREAD, a reduction by addition gives the variance, or with ROOT the standard deviation. It
// walks its axis twice: once for the mean, and once for the squared deviations from that. The axis
// must not be split. Any other reduction walks once, and these functions change nothing.

#if SPREAD
#include "math/divide.glsl"
#include "math/sqrt.glsl"

const int WALKS = 2;

FETCHED term_of(FETCHED value, int walk, FETCHED mean) {
    FETCHED deviation = value - mean;
    return walk == 0 ? value : deviation * deviation;
}

// Gives every lane the mean, from the total that lane 0 has. The whole workgroup must call this.
FETCHED share_mean(Accumulator total, uint lane, uint spacing) {
    uint first = gl_LocalInvocationID.x - lane * spacing;
    if (lane == 0) {
        lane_totals[first] = total;
    }
    barrier();
    return math_divide(lane_totals[first], FETCHED(p.extent));
}

Accumulator outcome_of(Accumulator total) {
    FETCHED variance = math_divide(total, FETCHED(p.freedom));
    return ROOT != 0 ? math_sqrt(variance) : variance;
}
#else
const int WALKS = 1;

FETCHED term_of(FETCHED value, int walk, FETCHED mean) { return value; }
FETCHED share_mean(Accumulator total, uint lane, uint spacing) { return IDENTITY; }
Accumulator outcome_of(Accumulator total) { return total; }
#endif
