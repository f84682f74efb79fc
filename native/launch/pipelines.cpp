#include "launch/pipelines.h"

#include <algorithm>
#include <functional>

#include "storage/engine.h"

namespace grilly {

void Pipelines::make_room() {
    const auto is_idle = [](const PipelinePointer& pipeline) { return pipeline.use_count() == 1; };
    const int64_t most = engine().options.most_idle_pipelines;
    // Those that are being compiled will be idle after the wait.
    const auto is_or_will_be_idle = [&](const PipelinePointer& pipeline) {
        return is_idle(pipeline) || (!pipeline->is_ready() && pipeline->failures == 0);
    };
    if (std::ranges::count_if(loaded_, is_or_will_be_idle) < most) {
        return;
    }
    stream_.wait_idle();
    const auto idle = std::ranges::partition(loaded_, std::not_fn(is_idle));
    std::ranges::sort(idle, std::greater{}, &Pipeline::last_use);
    // A quarter go at once, so that the wait is rare.
    const auto first_dropped = std::ranges::next(idle.begin(), most * 3 / 4, idle.end());
    std::for_each(first_dropped, loaded_.end(), [&](const PipelinePointer& pipeline) {
        device_.api.DestroyPipeline(device_.handle, pipeline->handle, nullptr);
    });
    loaded_.erase(first_dropped, loaded_.end());
}

PipelinePointer Pipelines::add(uint32_t workgroup_size) {
    make_room();
    return loaded_.emplace_back(
        std::make_shared<Pipeline>(Pipeline{.workgroup_size = workgroup_size}));
}

}  // namespace grilly
