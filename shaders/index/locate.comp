// Turns the indices of a fused source into element offsets along one axis, an index to an
// invocation. Negative indices count from the end; those out of bounds are reported.

#include "common/fault.glsl"
#include "index/offsets.glsl"

parameters {
    Output offsets;
    Fault fault;
    int64_t extent;
    int64_t stride;
};

void main() {
    Index at = invocation_index();
    if (at >= p.fused_count) {
        return;
    }
    int64_t index = fetch(at);
    int64_t offset = (index < 0 ? index + p.extent : index) * p.stride;
    if (index < -p.extent || index >= p.extent) {
        report_fault(p.fault, index, p.extent);
        offset = NO_OFFSET;
    }
    FETCHED_store(p.offsets, at, offset);
}
