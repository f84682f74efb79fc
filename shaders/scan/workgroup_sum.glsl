// Running totals of one count to an invocation.

shared uint partial_sums[2][WORKGROUP_SIZE];

// The sum of `count` over the invocations before this one. The whole workgroup must call this, and
// pass a barrier before it does so again.
uint sum_before(uint count) {
    uint own = gl_LocalInvocationID.x;
    uint sum = count;
    uint side = 0;
    [[unroll]] for (uint distance = 1; distance < WORKGROUP_SIZE; distance *= 2) {
        partial_sums[side][own] = sum;
        barrier();
        if (own >= distance) {
            sum += partial_sums[side][own - distance];
        }
        side ^= 1;
    }
    return sum - count;
}
