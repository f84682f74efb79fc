// A kernel's text or SPIR-V to a compute pipeline.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vulkan/device.h"
#include "vulkan/history.h"
#include "vulkan/spirv.h"
#include "vulkan/work.h"

namespace grilly::vulkan {

struct Pipeline {
    [[nodiscard]] bool is_ready() const { return handle != VK_NULL_HANDLE; }

    VkPipeline handle = VK_NULL_HANDLE;
    uint32_t workgroup_size = 0;
    std::string name;  // for profiles
    uint64_t last_use = 0;
    int failures = 0;                // of its compilation, that a stream has thrown
    Work work_per_point;             // of its fused program
    std::optional<History> history;  // if its cost is unknown
};

// Whoever holds one keeps the pipeline loaded.
using PipelinePointer = std::shared_ptr<Pipeline>;

struct Recipe {
    std::string name;  // for the compiler's messages
    std::string source;
    std::vector<FloatControl> controls;
    std::map<uint32_t, uint32_t> constants;  // by the ids of specialization constants
    // What an earlier call for this kernel left here, or nothing.
    std::vector<uint32_t> spirv;
    std::string driver_cache;
};

// Fills in what the recipe lacks. Any thread may call it.
VkPipeline create_pipeline(const Device& device, Recipe& recipe);

// What the driver's compiler says of the kernel, under names of its own, such as its spills and
// registers. The pipeline is not kept. The device must report pipeline statistics.
std::map<std::string, double> measure_pipeline(const Device& device, Recipe recipe);

}  // namespace grilly::vulkan
