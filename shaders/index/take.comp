// Checks the indices of a fused source, and copies the elements that they pick into a contiguous
// array. Along each of the result's RANK axes, a step moves through the indices, through the array,
// or both. A workgroup takes ITEMS elements to an invocation. An index out of bounds is reported,
// reads nothing and gives zero.

#include "common/fault.glsl"

parameters {
    Output result;
    Input array;
    Fault fault;
    Index count;
    Index extent;
    Index stride;
    Divisor extents[RANK];
    Index array_strides[RANK];
    Index pick_strides[RANK];
};

void main() {
    Index first = workgroup_index() * (ITEMS * WORKGROUP_SIZE) + Index(gl_LocalInvocationID.x);
    if (first >= p.count) {
        return;
    }
    // Each stage is a loop of its own, so that its loads are in flight together.
    int64_t indices[ITEMS];
    Index places[ITEMS];
    [[unroll]] for (int item = 0; item < ITEMS; ++item) {
        Index at = min(first + item * WORKGROUP_SIZE, p.count - 1);
        Index pick = 0;
        places[item] = 0;
        [[unroll]] for (int axis = RANK - 1; axis >= 0; --axis) {
            Index along = axis == 0 ? at : split_off(at, p.extents[axis]);
            places[item] += along * p.array_strides[axis];
            pick += along * p.pick_strides[axis];
        }
        indices[item] = fetch(pick);
    }
    T values[ITEMS];
    bool inside[ITEMS];
    [[unroll]] for (int item = 0; item < ITEMS; ++item) {
        int64_t index = indices[item] < 0 ? indices[item] + p.extent : indices[item];
        inside[item] = uint64_t(index) < uint64_t(p.extent);
        values[item] = inside[item] ? T_load(p.array, places[item] + Index(index) * p.stride) : T(0);
    }
    [[unroll]] for (int item = 0; item < ITEMS; ++item) {
        if (first + item * WORKGROUP_SIZE < p.count) {
            T_store(p.result, first + item * WORKGROUP_SIZE, values[item]);
        }
        if (!inside[item]) {
            report_fault(p.fault, indices[item], int64_t(p.extent));
        }
    }
}
