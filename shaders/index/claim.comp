// Enters `count` picks in the zeroed table of index/claims.glsl, a pick to an invocation. An index
// out of bounds is reported if `reports`.

#include "common/fault.glsl"

parameters {
#include "index/pick_fields.glsl"
    InOut table;
    Fault fault;
    Index count;
    Index slots;
    uint hash_bits;
    uint reports;
};

#include "index/claims.glsl"

void main() {
    Index at = invocation_index();
    if (at >= p.count) {
        return;
    }
    int64_t index = index_at(at);
    if (!is_in_bounds(row_of(index))) {
        atomicOr(entry(p.slots).value, 1u);
        if (p.reports != 0) {
            report_fault(p.fault, index, p.extent);
        }
    } else if (p.slots != 0) {
        claim(row_of(index), uint(at) + 1);
    }
}
