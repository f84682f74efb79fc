// SPIR-V to a compute pipeline.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "vulkan/device.h"

namespace grilly::vulkan {

struct Pipeline {
    VkPipeline handle = VK_NULL_HANDLE;
    uint32_t workgroup_size = 0;
    std::string name;  // for profiles
    uint64_t last_use = 0;
};

// Whoever holds one keeps the pipeline loaded.
using PipelinePointer = std::shared_ptr<Pipeline>;

// `constants` maps specialization constant ids to values. `driver_cache` holds what an earlier
// call for this kernel left there, or nothing; in that case it is filled.
VkPipeline create_pipeline(const Device& device, std::span<const uint32_t> spirv,
                           const std::map<uint32_t, uint32_t>& constants,
                           std::string& driver_cache);

}  // namespace grilly::vulkan
