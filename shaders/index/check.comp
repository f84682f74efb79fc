// Reports a fault if any element of a fused source is false, an element to an invocation. What
// depends on `token` takes over the error.

#include "common/fault.glsl"

parameters {
    Output token;
    Fault fault;
};

void main() {
    Index at = invocation_index();
    if (at >= p.fused_count) {
        return;
    }
    if (!fetch(at)) {
        report_fault(p.fault, 0l, 0l);
    }
    if (at == 0) {
        FETCHED_store(p.token, 0, true);
    }
}
