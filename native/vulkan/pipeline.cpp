#include "vulkan/pipeline.h"

#include <span>

#include "vulkan/compiler.h"
#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

// The objects that are needed only while the pipeline is being made.
struct Scaffolding {
    const Device& device;
    VkShaderModule module = VK_NULL_HANDLE;
    VkPipelineCache cache = VK_NULL_HANDLE;
    VkPipeline pipeline = VK_NULL_HANDLE;  // if it is only measured

    ~Scaffolding() {
        device.api.DestroyPipeline(device.handle, pipeline, nullptr);
        device.api.DestroyShaderModule(device.handle, module, nullptr);
        device.api.DestroyPipelineCache(device.handle, cache, nullptr);
    }
};

std::string read_cache(const Device& device, VkPipelineCache cache) {
    size_t size = 0;
    if (device.api.GetPipelineCacheData(device.handle, cache, &size, nullptr) != VK_SUCCESS) {
        return {};
    }
    std::string data(size, '\0');
    if (device.api.GetPipelineCacheData(device.handle, cache, &size, data.data()) != VK_SUCCESS) {
        return {};
    }
    data.resize(size);
    return data;
}

// Cooperative matrices need every subgroup to be full. A module opens with its capabilities.
VkPipelineShaderStageCreateFlags stage_flags(std::span<const uint32_t> spirv) {
    constexpr size_t header_words = 5;
    constexpr uint32_t op_capability = (2U << 16U) | 17U;
    constexpr uint32_t cooperative_matrix = 6022;
    for (size_t at = header_words; at + 1 < spirv.size() && spirv[at] == op_capability; at += 2) {
        if (spirv[at + 1] == cooperative_matrix) {
            return VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
        }
    }
    return 0;
}

VkPipeline create_with_flags(const Device& device, Recipe& recipe, VkPipelineCreateFlags flags) {
    if (recipe.spirv.empty()) {
        recipe.spirv = compile_glsl(recipe.name, recipe.source, recipe.controls);
    }
    const std::span<const uint32_t> spirv = recipe.spirv;
    std::string& driver_cache = recipe.driver_cache;
    const GladVulkanContext& api = device.api;
    Scaffolding made{.device = device};
    const VkShaderModuleCreateInfo module{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                          .codeSize = spirv.size_bytes(),
                                          .pCode = spirv.data()};
    // A call that fails may leave anything in its output, which must not be destroyed.
    VkShaderModule new_module = VK_NULL_HANDLE;
    check(api.CreateShaderModule(device.handle, &module, nullptr, &new_module),
          "vkCreateShaderModule");
    made.module = new_module;
    const VkPipelineCacheCreateInfo cache{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                          .initialDataSize = driver_cache.size(),
                                          .pInitialData = driver_cache.data()};
    VkPipelineCache new_cache = VK_NULL_HANDLE;
    check(api.CreatePipelineCache(device.handle, &cache, nullptr, &new_cache),
          "vkCreatePipelineCache");
    made.cache = new_cache;

    std::vector<VkSpecializationMapEntry> entries;
    std::vector<uint32_t> values;
    for (const auto& [id, value] : recipe.constants) {
        entries.push_back({.constantID = id,
                           .offset = static_cast<uint32_t>(values.size() * sizeof(uint32_t)),
                           .size = sizeof(uint32_t)});
        values.push_back(value);
    }
    const VkSpecializationInfo specialization{.mapEntryCount = static_cast<uint32_t>(values.size()),
                                              .pMapEntries = entries.data(),
                                              .dataSize = values.size() * sizeof(uint32_t),
                                              .pData = values.data()};
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = flags,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .flags = stage_flags(spirv),
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = made.module,
                  .pName = "main",
                  .pSpecializationInfo = values.empty() ? nullptr : &specialization},
        .layout = device.pipeline_layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(api.CreateComputePipelines(device.handle, made.cache, 1, &info, nullptr, &pipeline),
          "vkCreateComputePipelines");
    if (driver_cache.empty()) {
        driver_cache = read_cache(device, made.cache);
    }
    return pipeline;
}

double value_of(const VkPipelineExecutableStatisticKHR& statistic) {
    switch (statistic.format) {
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
            return statistic.value.b32;
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
            return static_cast<double>(statistic.value.i64);
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR:
            return static_cast<double>(statistic.value.u64);
        default:
            return statistic.value.f64;
    }
}

}  // namespace

VkPipeline create_pipeline(const Device& device, Recipe& recipe) {
    return create_with_flags(device, recipe, 0);
}

std::map<std::string, double> measure_pipeline(const Device& device, Recipe recipe) {
    if (!device.adapter.reports_pipeline_statistics) {
        throw Error(device.adapter.name + " reports no pipeline statistics");
    }
    const Scaffolding made{.device = device,
                           .pipeline = create_with_flags(
                               device, recipe, VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR)};
    const VkPipelineInfoKHR pipeline{.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR,
                                     .pipeline = made.pipeline};
    const auto executables = enumerate<VkPipelineExecutablePropertiesKHR>(
        [&](uint32_t* count, auto* items) {
            check(device.api.GetPipelineExecutablePropertiesKHR(device.handle, &pipeline, count,
                                                                items),
                  "vkGetPipelineExecutablePropertiesKHR");
        },
        {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR});
    if (executables.empty()) {
        return {};
    }
    const VkPipelineExecutableInfoKHR first{.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                            .pipeline = made.pipeline};
    const auto statistics = enumerate<VkPipelineExecutableStatisticKHR>(
        [&](uint32_t* count, auto* items) {
            check(
                device.api.GetPipelineExecutableStatisticsKHR(device.handle, &first, count, items),
                "vkGetPipelineExecutableStatisticsKHR");
        },
        {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
    std::map<std::string, double> values{{"Subgroup size", executables[0].subgroupSize}};
    for (const VkPipelineExecutableStatisticKHR& statistic : statistics) {
        values[statistic.name] = value_of(statistic);
    }
    return values;
}

}  // namespace grilly::vulkan
