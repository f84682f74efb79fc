#include "array/context.h"

#include <cstring>

namespace grilly {
namespace {

struct FaultReport {
    int64_t raised;
    int64_t index;
    int64_t extent;
};

}  // namespace

Gpu::Gpu(const vulkan::Adapter& adapter, uint64_t limit_bytes)
    : device(adapter),
      allocator(device, limit_bytes),
      stream(device, run_blocking),
      staging(device, stream),
      mirrors(device),
      pipelines(device, stream),
      fault(device, sizeof(FaultReport), vulkan::MemoryKind::coherent) {
    std::memset(fault.mapped, 0, sizeof(FaultReport));
}

void Gpu::empty_cache() {
    stream.wait_idle();
    allocator.trim();
}

void Gpu::raise_reported_fault() {
    const auto* live = reinterpret_cast<const volatile FaultReport*>(fault.mapped);
    if (live->raised == 0) {
        return;
    }
    // A kernel may still be writing the report.
    stream.wait_idle();
    const std::string message = "index " + std::to_string(live->index) +
                                " is out of bounds for an axis with size " +
                                std::to_string(live->extent) +
                                " (found on the device, in an earlier use of an index array)";
    std::memset(fault.mapped, 0, sizeof(FaultReport));
    throw py::index_error(message);
}

Context::Context(py::object device, const vulkan::Adapter& adapter, uint64_t limit_bytes,
                 bool float64, bool narrow_index)
    : device(std::move(device)), float64(float64), narrow_index(narrow_index) {
    engine().check_not_forked();
    // Leaving a disabled feature off lets the validation layers catch a shader that uses it.
    vulkan::Adapter chosen = adapter;
    chosen.capabilities.float64 = float64;
    gpu_ = std::make_unique<Gpu>(chosen, limit_bytes);
}

}  // namespace grilly
