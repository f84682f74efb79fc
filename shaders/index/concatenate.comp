// Joins up to PARTS arrays of one dtype and any layout along AXIS of the result's RANK axes, an
// element to an invocation. Each part begins at its entry of `starts`; a spare one begins past the
// end. STRIDES is PARTS * RANK.

parameters {
    Output result;
    Input parts[PARTS];
    Index count;
    Divisor extents[RANK];
    Index result_strides[RANK];
    Index starts[PARTS];
    Index strides[STRIDES];
};

void main() {
    Index at = invocation_index();
    if (at >= p.count) {
        return;
    }
    Index along[RANK];
    Index place = 0;
    [[unroll]] for (int axis = RANK - 1; axis >= 0; --axis) {
        along[axis] = axis == 0 ? at : split_off(at, p.extents[axis]);
        place += along[axis] * p.result_strides[axis];
    }
    // Push constants may be indexed only by what all invocations agree on.
    uint64_t source = p.parts[0];
    Index offset = 0;
    [[unroll]] for (int part = 0; part < PARTS; ++part) {
        if (along[AXIS] >= p.starts[part]) {
            source = p.parts[part];
            offset = 0;
            [[unroll]] for (int axis = 0; axis < RANK; ++axis) {
                Index steps = axis == AXIS ? along[axis] - p.starts[part] : along[axis];
                offset += steps * p.strides[part * RANK + axis];
            }
        }
    }
    T_store(p.result, place, T_load(source, offset));
}
