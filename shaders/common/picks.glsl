// Checks the indices of a gather that is part of a fused program.

#include "common/fault.glsl"

// The latest index that was out of bounds, if `extent` is not negative.
struct Misfit {
    int64_t index;
    Index extent;
};
#define NO_MISFIT Misfit(0l, Index(-1))

// A negative index counts from the end. One out of bounds picks the first element.
Index pick(int64_t index, Index extent, inout Misfit misfit) {
    int64_t wrapped = index < 0 ? index + extent : index;
    bool inside = uint64_t(wrapped) < uint64_t(extent);
    misfit.index = inside ? misfit.index : index;
    misfit.extent = inside ? misfit.extent : extent;
    return inside ? Index(wrapped) : Index(0);
}

void report_misfit(Fault fault, Misfit misfit) {
    if (misfit.extent >= 0) {
        report_fault(fault, misfit.index, int64_t(misfit.extent));
    }
}
