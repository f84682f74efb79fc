// Copies the elements at the offsets of a fused source into a contiguous array, an element to an
// invocation. An index out of bounds reads nothing and gives zero.

#include "index/offsets.glsl"

parameters {
    Output result;
    Input array;
};

void main() {
    Index at = invocation_index();
    if (at >= p.fused_count) {
        return;
    }
    int64_t offset = fetch(at);
    T_store(p.result, at, is_real_offset(offset) ? T_load(p.array, Index(offset)) : T(0));
}
