#include "vulkan/device.h"

#include <algorithm>

#include "vulkan/bfloat16.h"
#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

VkBool32 flag(bool value) { return value ? VK_TRUE : VK_FALSE; }

VkDevice create_device(const Adapter& adapter) {
    const Capabilities& can = adapter.capabilities;
    std::vector<const char*> extensions;
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT,
        .computeFullSubgroups = VK_TRUE};
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
        .pNext = &subgroups,
        .cooperativeMatrix = VK_TRUE};
    VkPhysicalDeviceVulkan12Features v12{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .storageBuffer8BitAccess = flag(can.small_storage),
        .shaderFloat16 = flag(can.float16),
        .shaderInt8 = flag(can.int8_matrix),
        .timelineSemaphore = VK_TRUE,
        .bufferDeviceAddress = VK_TRUE,
        .vulkanMemoryModel = flag(can.cooperative_matrix),
        .vulkanMemoryModelDeviceScope = flag(can.cooperative_matrix)};
    if (can.cooperative_matrix) {
        extensions.push_back(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
        extensions.push_back(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
        v12.pNext = &matrices;
    }
    Bfloat16Features bfloat16{.type = VK_TRUE, .cooperative_matrix = VK_TRUE};
    if (can.bfloat16_matrix) {
        extensions.push_back(bfloat16_extension);
        subgroups.pNext = &bfloat16;
    }
    if (adapter.reports_memory_budget) {
        extensions.push_back(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
    }
    if (adapter.portability_subset) {
        extensions.push_back("VK_KHR_portability_subset");
    }
    VkPhysicalDeviceVulkan11Features v11{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        .pNext = &v12,
        .storageBuffer16BitAccess = flag(can.small_storage)};
    VkPhysicalDeviceFeatures2 features{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
        .pNext = &v11,
        .features = {.shaderFloat64 = flag(can.float64), .shaderInt64 = VK_TRUE}};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
        .pNext = features.pNext,
        .pipelineExecutableInfo = VK_TRUE};
    if (adapter.reports_pipeline_statistics) {
        extensions.push_back(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
        features.pNext = &statistics;
    }

    const float priority = 1.0F;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = adapter.queue_family,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                  .ppEnabledExtensionNames = extensions.data()};
    VkDevice device = VK_NULL_HANDLE;
    check(adapter.instance->api.CreateDevice(adapter.handle, &info, nullptr, &device),
          "vkCreateDevice");
    return device;
}

}  // namespace

Device::Device(const Adapter& adapter) : adapter(adapter), handle(create_device(adapter)) {
    if (gladLoaderLoadVulkanContext(&api, adapter.instance->handle, adapter.handle, handle) == 0) {
        throw Error("the functions of " + adapter.name + " could not be loaded");
    }
    skip_exit_handlers_in_forked_children();
    api.GetDeviceQueue(handle, adapter.queue_family, 0, &queue);
    const VkPushConstantRange range{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                    .size = adapter.limits.push_constant_bytes};
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &range};
    check(api.CreatePipelineLayout(handle, &info, nullptr, &pipeline_layout),
          "vkCreatePipelineLayout");
}

uint64_t Device::free_memory_bytes(uint64_t reserved_bytes) const {
    uint64_t available = adapter.limits.memory_bytes;
    uint64_t used = reserved_bytes;
    if (adapter.reports_memory_budget) {
        VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{
            .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
        VkPhysicalDeviceMemoryProperties2 memory{
            .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &budget};
        api.GetPhysicalDeviceMemoryProperties2(adapter.handle, &memory);
        available = used = 0;
        for (const uint32_t heap : adapter.array_heaps) {
            available += budget.heapBudget[heap];
            used += budget.heapUsage[heap];
        }
    }
    return available - std::min(available, used);
}

}  // namespace grilly::vulkan
