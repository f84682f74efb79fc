// SPIR-V to a compute pipeline.
#pragma once

#include <map>
#include <span>
#include <string>

#include "vulkan/device.h"

namespace grilly::vulkan {

// `constants` maps specialization constant ids to values. `driver_cache` holds what an earlier
// call for this kernel left there, or nothing; in that case it is filled.
VkPipeline create_pipeline(const Device& device, std::span<const uint32_t> spirv,
                           const std::map<uint32_t, uint32_t>& constants,
                           std::string& driver_cache);

}  // namespace grilly::vulkan
