#include "storage/context.h"

namespace grilly {

Gpu::Gpu(Context& context, const vulkan::Adapter& adapter, uint64_t limit_bytes)
    : compilations(context, adapter),
      device(adapter),
      allocator(device, limit_bytes),
      stream(device, run_blocking, compilations),
      staging(device, stream),
      mirrors(device, stream),
      pipelines(device, stream),
      verdicts(device, stream) {}

void Gpu::empty_cache() {
    compilations.finish_running();
    stream.wait_idle();
    allocator.trim();
}

Context::Context(py::object device, const vulkan::Adapter& adapter, uint64_t limit_bytes,
                 bool float64, bool narrow_index)
    : device(std::move(device)), emulates_float64(!float64), narrow_index(narrow_index) {
    engine().check_not_forked();
    // Leaving a disabled feature off lets the validation layers catch a shader that uses it.
    vulkan::Adapter chosen = adapter;
    chosen.capabilities.float64 = float64;
    chosen.capabilities.unified_memory =
        this->device.attr("capabilities")["unified_memory"].cast<bool>();
    gpu_ = std::make_unique<Gpu>(*this, chosen, limit_bytes);
}

}  // namespace grilly
