// Copies the elements at the offsets of a fused source into a contiguous array. A workgroup takes
// ITEMS elements to an invocation. An index out of bounds reads nothing and gives zero.

#include "index/offsets.glsl"

parameters {
    Output result;
    Input array;
};

void main() {
    Index first = workgroup_index() * (ITEMS * WORKGROUP_SIZE) + Index(gl_LocalInvocationID.x);
    if (first >= p.fused_count) {
        return;
    }
    // Each stage is a loop of its own, so that its loads are in flight together.
    int64_t offsets[ITEMS];
    [[unroll]] for (int item = 0; item < ITEMS; ++item) {
        offsets[item] = fetch(min(first + item * WORKGROUP_SIZE, p.fused_count - 1));
    }
    T values[ITEMS];
    [[unroll]] for (int item = 0; item < ITEMS; ++item) {
        values[item] = is_real_offset(offsets[item]) ? T_load(p.array, Index(offsets[item])) : T(0);
    }
    [[unroll]] for (int item = 0; item < ITEMS; ++item) {
        if (first + item * WORKGROUP_SIZE < p.fused_count) {
            T_store(p.result, first + item * WORKGROUP_SIZE, values[item]);
        }
    }
}
