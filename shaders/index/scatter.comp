// Writes a fused source through element offsets, an element to an invocation. Along each of the
// source's RANK axes, a step moves either through `offsets` or through the target itself. The real
// offsets must differ from one another; the others write nothing.

#include "index/offsets.glsl"

parameters {
    InOut target;
    Input offsets;
    Divisor extents[RANK];
    Index target_strides[RANK];
    Index offset_strides[RANK];
};

void main() {
    Index at = invocation_index();
    if (at >= p.fused_count) {
        return;
    }
    FETCHED value = fetch(at);
    Index place = 0;
    Index pick = 0;
    [[unroll]] for (int axis = RANK - 1; axis >= 0; --axis) {
        Index along = axis == 0 ? at : split_off(at, p.extents[axis]);
        place += along * p.target_strides[axis];
        pick += along * p.offset_strides[axis];
    }
    int64_t offset = int64_t(load_bits8(address_of(p.offsets, pick, 8)));
    if (is_real_offset(offset)) {
        FETCHED_store(p.target, place + Index(offset), value);
    }
}
