#include "launch/kernel.h"

#include "graph/program.h"
#include "launch/estimates.h"
#include "launch/recording.h"
#include "plans/listener.h"

namespace grilly {
namespace {

// Each distinct one once, as " (add, exp)".
std::string list_operations(const Program& program) {
    std::vector<std::string> names;
    std::string text;
    for (const Program::Value& step : program.values) {
        if (step.loop != nullptr && std::ranges::count(names, step.loop->name) == 0) {
            text += (names.empty() ? " (" : ", ") + step.loop->name;
            names.push_back(step.loop->name);
        }
    }
    return names.empty() ? text : text + ")";
}

std::string variant_key(const Context& context, bool wide, bool in_block, const Program* program) {
    const auto identity = reinterpret_cast<uintptr_t>(&context);
    std::string key(reinterpret_cast<const char*>(&identity), sizeof(identity));
    key.push_back(wide ? 'w' : 'n');
    key.push_back(in_block ? 'b' : 'p');
    if (program != nullptr) {
        key.reserve(128);
        program->append_key(key);
    }
    return key;
}

}  // namespace

PipelinePointer Kernel::variant(Context& context, bool wide, bool in_block,
                                const Program* program) const {
    std::string key = variant_key(context, wide, in_block, program);
    const auto known = variants_->find(key);
    PipelinePointer pipeline = known != variants_->end() ? known->second.lock() : nullptr;
    if (!pipeline) {
        const py::object description =
            program != nullptr ? py::object(program->describe()) : py::none();
        // Building may probe the device with a launch.
        const Recording::Hidden hidden;
        const Listener::Scope muted(nullptr);
        pipeline = build_(context.device, wide, in_block, description).cast<PipelinePointer>();
        pipeline->name = program != nullptr ? name + list_operations(*program) : name;
        if (program != nullptr) {
            pipeline->work_per_point = work_per_point(*program);
        }
        if (has_unknown_cost || (program != nullptr && runs_unknown_code(*program))) {
            pipeline->history.emplace();
        }
        std::erase_if(*variants_, [](const auto& entry) { return entry.second.expired(); });
        variants_->insert_or_assign(std::move(key), pipeline);
    }
    Gpu& gpu = context.gpu();
    // Nothing more is queued behind a kernel that may never come.
    if (pipeline->failures > 0) {
        gpu.compilations.finish(*pipeline);
    }
    gpu.pipelines.note_use(*pipeline);
    return pipeline;
}

}  // namespace grilly
