// Gives each slot of each merge a team of 2^lane_bits lanes. Include this after parameters that
// have `merges` and `lane_bits`, besides those of merge.glsl.

#include "linalg/spectral/merge.glsl"
#include "linalg/spectral/team.glsl"

#define LANES (1 << p.lane_bits)
#define LANE (int(gl_LocalInvocationID.x) & (LANES - 1))

// Sets `merge` and returns the slot. A surplus team gets no poles, but must reach every barrier.
int find_slot(out int poles) {
    merge = workgroup_index() * (WORKGROUP_SIZE >> p.lane_bits) +
            Index(gl_LocalInvocationID.x >> p.lane_bits);
    int slot = int(split_off(merge, p.size));
    poles = merge < p.merges ? get_integer(POLE_COUNT, 0) : 0;
    return slot;
}
