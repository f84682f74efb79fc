#include "vulkan/instance.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

#ifdef __GLIBC__
#include <unistd.h>
#endif

#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";
constexpr size_t most_kept_messages = 100;

std::mutex messages_mutex;
std::vector<std::string> messages;

VKAPI_ATTR VkBool32 VKAPI_CALL record_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                              VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                              const VkDebugUtilsMessengerCallbackDataEXT* data,
                                              void* /*user*/) {
    std::fprintf(stderr, "grilly: validation: %s\n", data->pMessage);
    const std::scoped_lock lock(messages_mutex);
    if (messages.size() < most_kept_messages) {
        messages.emplace_back(data->pMessage);
    }
    return VK_FALSE;
}

}  // namespace

Instance::Instance(bool validation) {
    if (gladLoaderLoadVulkanContext(&api, nullptr, nullptr, nullptr) == 0) {
        throw Error(api.CreateInstance == nullptr
                        ? "the Vulkan loader (libvulkan) is not installed"
                        : "the functions of the Vulkan loader could not be loaded");
    }
    if (api.VERSION_1_2 == 0) {
        throw Error("the Vulkan loader is older than version 1.2");
    }
    const auto offered = enumerate<VkExtensionProperties>([&](uint32_t* count, auto* items) {
        check(api.EnumerateInstanceExtensionProperties(nullptr, count, items),
              "vkEnumerateInstanceExtensionProperties");
    });

    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pEngineName = "grilly",
                                        .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                              .pApplicationInfo = &application};
    std::vector<const char*> extensions;
    // Without this the loader hides MoltenVK.
    if (lists_extension(offered, VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME)) {
        extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
        info.flags |= VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    }
    const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT checks{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                         .enabledValidationFeatureCount = 1,
                                         .pEnabledValidationFeatures = &synchronization};
    if (validation) {
        extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
        extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
        info.pNext = &checks;
        info.enabledLayerCount = 1;
        info.ppEnabledLayerNames = &validation_layer;
    }
    // Before 1.4, MoltenVK compiles with fast math by default, whatever a shader's float controls
    // say. This is its later default, which heeds them.
    const int32_t on_demand = 2;
    const VkLayerSettingEXT fast_math{.pLayerName = "MoltenVK",
                                      .pSettingName = "MVK_CONFIG_FAST_MATH_ENABLED",
                                      .type = VK_LAYER_SETTING_TYPE_INT32_EXT,
                                      .valueCount = 1,
                                      .pValues = &on_demand};
    const VkLayerSettingsCreateInfoEXT settings{
        .sType = VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
        .pNext = info.pNext,
        .settingCount = 1,
        .pSettings = &fast_math};
    if (lists_extension(offered, VK_EXT_LAYER_SETTINGS_EXTENSION_NAME)) {
        extensions.push_back(VK_EXT_LAYER_SETTINGS_EXTENSION_NAME);
        info.pNext = &settings;
    }
    info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
    info.ppEnabledExtensionNames = extensions.data();

    const VkResult result = api.CreateInstance(&info, nullptr, &handle);
    if (result == VK_ERROR_LAYER_NOT_PRESENT) {
        throw Error("GRILLY_VALIDATION is on, but the Khronos validation layer is not installed");
    }
    check(result, "vkCreateInstance");
    if (gladLoaderLoadVulkanContext(&api, handle, nullptr, nullptr) == 0) {
        throw Error("the functions of the Vulkan instance could not be loaded");
    }

    skip_exit_handlers_in_forked_children();
    if (validation) {
        const VkDebugUtilsMessengerCreateInfoEXT listener{
            .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
            .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                               VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
            .pfnUserCallback = record_message};
        VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
        check(api.CreateDebugUtilsMessengerEXT(handle, &listener, nullptr, &messenger),
              "vkCreateDebugUtilsMessengerEXT");
    }
}

std::vector<VkPhysicalDevice> Instance::physical_devices() const {
    return enumerate<VkPhysicalDevice>([&](uint32_t* count, auto* items) {
        check(api.EnumeratePhysicalDevices(handle, count, items), "vkEnumeratePhysicalDevices");
    });
}

void skip_exit_handlers_in_forked_children() {
#ifdef __GLIBC__
    static const pid_t parent = getpid();
    on_exit(
        [](int status, void* /*argument*/) {
            if (getpid() != parent) {
                std::fflush(nullptr);
                std::_Exit(status);
            }
        },
        nullptr);
#endif
}

std::vector<std::string> take_validation_messages() {
    const std::scoped_lock lock(messages_mutex);
    return std::exchange(messages, {});
}

bool lists_extension(const std::vector<VkExtensionProperties>& extensions, const char* name) {
    return std::ranges::any_of(extensions, [&](const VkExtensionProperties& extension) {
        return std::strcmp(extension.extensionName, name) == 0;
    });
}

}  // namespace grilly::vulkan
