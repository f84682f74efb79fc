#include "vulkan/adapter.h"

#include <algorithm>
#include <tuple>

#include "vulkan/bfloat16.h"
#include "vulkan/error.h"
#include "vulkan/heaps.h"

namespace grilly::vulkan {
namespace {

std::string kind_of(VkPhysicalDeviceType type) {
    switch (type) {
        case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
            return "discrete";
        case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
            return "integrated";
        case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
            return "virtual";
        case VK_PHYSICAL_DEVICE_TYPE_CPU:
            return "software";
        default:
            return "other";
    }
}

void read_properties(Adapter& adapter) {
    VkPhysicalDeviceVulkan12Properties v12{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceVulkan11Properties v11{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &v12};
    VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                    .pNext = &v11};
    adapter.instance->api.GetPhysicalDeviceProperties2(adapter.handle, &all);

    adapter.driver = std::string(v12.driverName) + " " + v12.driverInfo;
    adapter.identity.vendor = all.properties.vendorID;
    adapter.identity.driver = v12.driverID;
    adapter.cache_identity = std::to_string(all.properties.vendorID) + "-" +
                             std::to_string(all.properties.deviceID) + "-" +
                             std::to_string(all.properties.driverVersion);
    for (const uint8_t byte : all.properties.pipelineCacheUUID) {
        adapter.cache_identity += "-" + std::to_string(byte);
    }

    const VkPhysicalDeviceLimits& limits = all.properties.limits;
    adapter.limits.allocation_bytes = v11.maxMemoryAllocationSize;
    adapter.limits.shared_memory_bytes = limits.maxComputeSharedMemorySize;
    adapter.limits.allocations = limits.maxMemoryAllocationCount;
    // Invocations index some longer parameter arrays differently, which only a buffer allows.
    adapter.limits.push_constant_bytes = std::min(limits.maxPushConstantsSize, 256U);
    adapter.limits.workgroup_invocations =
        std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]);
    adapter.limits.workgroups_per_axis = limits.maxComputeWorkGroupCount[0];
    adapter.limits.subgroup_size = v11.subgroupSize;
    adapter.timestamp_nanoseconds = limits.timestampPeriod;

    constexpr VkSubgroupFeatureFlags operations =
        VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
        VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT;
    Capabilities& can = adapter.capabilities;
    can.subgroups = (v11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
                    (v11.subgroupSupportedOperations & operations) == operations;
    can.preserves_special_values32 = v12.shaderSignedZeroInfNanPreserveFloat32 != 0;
    can.preserves_special_values64 = v12.shaderSignedZeroInfNanPreserveFloat64 != 0;
    can.preserves_subnormals32 = v12.shaderDenormPreserveFloat32 != 0;
    can.preserves_subnormals64 = v12.shaderDenormPreserveFloat64 != 0;
    can.rounds_to_even32 = v12.shaderRoundingModeRTEFloat32 != 0;
    can.rounds_to_even64 = v12.shaderRoundingModeRTEFloat64 != 0;
}

using Extensions = std::vector<VkExtensionProperties>;

// The structure comes back as it was given if the device lacks its extension.
template <typename Properties>
Properties ask(const Adapter& adapter, const Extensions& extensions, const char* extension,
               Properties properties) {
    if (lists_extension(extensions, extension)) {
        VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                        .pNext = &properties};
        adapter.instance->api.GetPhysicalDeviceProperties2(adapter.handle, &all);
    }
    return properties;
}

void read_architecture(Adapter& adapter, const Extensions& extensions) {
    const auto nvidia = ask<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
        adapter, extensions, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME,
        {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV});
    const auto amd = ask<VkPhysicalDeviceShaderCoreProperties2AMD>(
        adapter, extensions, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME,
        {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD});
    const auto subgroups = ask<VkPhysicalDeviceSubgroupSizeControlPropertiesEXT>(
        adapter, extensions, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME,
        {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT});
    const auto dot_products = ask<VkPhysicalDeviceShaderIntegerDotProductPropertiesKHR>(
        adapter, extensions, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME,
        {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES_KHR});
    adapter.limits.multiprocessors = std::max(nvidia.shaderSMCount, amd.activeComputeUnitCount);
    adapter.identity.smallest_subgroup = subgroups.minSubgroupSize;
    adapter.identity.subgroups_per_multiprocessor = nvidia.shaderWarpsPerSM;
    adapter.identity.accelerates_mixed_dot_products =
        dot_products.integerDotProduct4x8BitPackedMixedSignednessAccelerated != 0;
}

using MatrixShape = VkCooperativeMatrixPropertiesKHR;

// The products of this component type that a subgroup sums in the other.
std::vector<MatrixShape> matrix_shapes(const Adapter& adapter, int32_t component,
                                       int32_t sum = VK_COMPONENT_TYPE_FLOAT32_KHR) {
    // glad loads a device extension's functions only once a device is open.
    const auto list = reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
        adapter.instance->api.GetInstanceProcAddr(
            adapter.instance->handle, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
    if (list == nullptr) {
        return {};
    }
    auto shapes = enumerate<MatrixShape>(
        [&](uint32_t* count, auto* items) {
            check(list(adapter.handle, count, items),
                  "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
        },
        {.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
    std::erase_if(shapes, [&](const MatrixShape& shape) {
        return shape.scope != VK_SCOPE_SUBGROUP_KHR || shape.AType != component ||
               shape.BType != component || shape.CType != sum || shape.ResultType != sum ||
               shape.saturatingAccumulation != 0;
    });
    return shapes;
}

// Takes the largest shape whose sides are at most 16, which the kernels' tiles are multiples of.
bool choose_matrix_shape(Adapter& adapter) {
    Limits& limits = adapter.limits;
    for (const MatrixShape& shape : matrix_shapes(adapter, VK_COMPONENT_TYPE_FLOAT16_KHR)) {
        if (std::max({shape.MSize, shape.NSize, shape.KSize}) <= 16 &&
            shape.MSize * shape.NSize * shape.KSize >
                limits.matrix_rows * limits.matrix_columns * limits.matrix_depth) {
            limits.matrix_rows = shape.MSize;
            limits.matrix_columns = shape.NSize;
            limits.matrix_depth = shape.KSize;
        }
    }
    return limits.matrix_rows > 0;
}

bool has_that_shape_in_bfloat16(const Adapter& adapter) {
    const Limits& limits = adapter.limits;
    return std::ranges::any_of(
        matrix_shapes(adapter, bfloat16_enumerant), [&](const MatrixShape& shape) {
            return shape.MSize == limits.matrix_rows && shape.NSize == limits.matrix_columns &&
                   shape.KSize == limits.matrix_depth;
        });
}

bool choose_int8_depth(Adapter& adapter) {
    Limits& limits = adapter.limits;
    for (const MatrixShape& shape :
         matrix_shapes(adapter, VK_COMPONENT_TYPE_SINT8_KHR, VK_COMPONENT_TYPE_SINT32_KHR)) {
        if (shape.MSize == limits.matrix_rows && shape.NSize == limits.matrix_columns) {
            limits.int8_matrix_depth = std::max(limits.int8_matrix_depth, shape.KSize);
        }
    }
    return limits.int8_matrix_depth > 0;
}

void read_features(Adapter& adapter) {
    const GladVulkanContext& api = adapter.instance->api;
    const auto extensions = enumerate<VkExtensionProperties>([&](uint32_t* count, auto* items) {
        check(api.EnumerateDeviceExtensionProperties(adapter.handle, nullptr, count, items),
              "vkEnumerateDeviceExtensionProperties");
    });
    adapter.reports_memory_budget =
        lists_extension(extensions, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
    // A driver that lists this extension must have its one feature.
    adapter.reports_pipeline_statistics =
        lists_extension(extensions, VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
    read_architecture(adapter, extensions);
    const auto buffers = ask<VkPhysicalDeviceMaintenance4PropertiesKHR>(
        adapter, extensions, VK_KHR_MAINTENANCE_4_EXTENSION_NAME,
        {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES_KHR,
         .maxBufferSize = adapter.limits.memory_bytes});
    adapter.limits.buffer_bytes = buffers.maxBufferSize;
    adapter.portability_subset = lists_extension(extensions, "VK_KHR_portability_subset");

    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
    VkPhysicalDeviceVulkan12Features v12{.sType =
                                             VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
    if (lists_extension(extensions, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME) &&
        lists_extension(extensions, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) {
        v12.pNext = &matrices;
        matrices.pNext = &subgroups;
    }
    Bfloat16Features bfloat16;
    if (lists_extension(extensions, bfloat16_extension)) {
        subgroups.pNext = &bfloat16;
    }
    VkPhysicalDeviceVulkan11Features v11{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &v12};
    VkPhysicalDeviceFeatures2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                  .pNext = &v11};
    api.GetPhysicalDeviceFeatures2(adapter.handle, &all);

    Capabilities& can = adapter.capabilities;
    can.float64 = all.features.shaderFloat64 != 0;
    can.float16 = v12.shaderFloat16 != 0;
    can.small_storage = v12.storageBuffer8BitAccess != 0 && v11.storageBuffer16BitAccess != 0;
    can.cooperative_matrix = matrices.cooperativeMatrix != 0 &&
                             subgroups.computeFullSubgroups != 0 && v12.vulkanMemoryModel != 0 &&
                             v12.vulkanMemoryModelDeviceScope != 0 && can.float16 &&
                             choose_matrix_shape(adapter);
    can.bfloat16_matrix = can.cooperative_matrix && bfloat16.type != 0 &&
                          bfloat16.cooperative_matrix != 0 && has_that_shape_in_bfloat16(adapter);
    can.int8_matrix = can.cooperative_matrix && v12.shaderInt8 != 0 && choose_int8_depth(adapter);
    if (v12.bufferDeviceAddress == 0) {
        adapter.missing.emplace_back("buffer device addresses");
    }
    if (v12.timelineSemaphore == 0) {
        adapter.missing.emplace_back("timeline semaphores");
    }
    if (all.features.shaderInt64 == 0) {
        adapter.missing.emplace_back("64-bit integers");
    }
}

void choose_queue_family(Adapter& adapter) {
    const auto families = enumerate<VkQueueFamilyProperties>([&](uint32_t* count, auto* items) {
        adapter.instance->api.GetPhysicalDeviceQueueFamilyProperties(adapter.handle, count, items);
    });
    // A desktop is drawn on the graphics queue, and would stand still behind each batch there. A
    // round trip through the other is also a tenth shorter (H200, driver 580).
    const auto merit = [](const VkQueueFamilyProperties& family) {
        return std::tuple((family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0,
                          family.timestampValidBits > 0,
                          (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0);
    };
    const auto found = std::ranges::max_element(families, {}, merit);
    if (found == families.end() || (found->queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
        adapter.missing.emplace_back("a compute queue");
        return;
    }
    adapter.queue_family = static_cast<uint32_t>(found - families.begin());
    adapter.timestamp_bits = found->timestampValidBits;
}

}  // namespace

Adapter::Adapter(const Instance& instance, VkPhysicalDevice handle)
    : instance(&instance), handle(handle) {
    VkPhysicalDeviceProperties properties;
    instance.api.GetPhysicalDeviceProperties(handle, &properties);
    name = properties.deviceName;
    kind = kind_of(properties.deviceType);
    api_version = std::to_string(VK_API_VERSION_MAJOR(properties.apiVersion)) + "." +
                  std::to_string(VK_API_VERSION_MINOR(properties.apiVersion));
    if (properties.apiVersion < VK_API_VERSION_1_2) {
        missing.emplace_back("Vulkan 1.2");
        return;
    }
    read_properties(*this);
    read_memory(*this);
    read_features(*this);
    choose_queue_family(*this);
}

}  // namespace grilly::vulkan
