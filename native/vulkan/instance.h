// The process's connection to the Vulkan loader.
#pragma once

#include <glad/vulkan.h>

#include <string>
#include <vector>

namespace grilly::vulkan {

class Instance {
  public:
    // Throws Error if there is no loader or no driver.
    explicit Instance(bool validation);
    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;

    [[nodiscard]] std::vector<VkPhysicalDevice> physical_devices() const;

    GladVulkanContext api{};
    VkInstance handle = VK_NULL_HANDLE;
};

// Returns the validation layers' warnings and errors since the last call.
std::vector<std::string> take_validation_messages();

// Runs Vulkan's two-call idiom: ask for the count, then fill.
template <typename Item, typename Query>
std::vector<Item> enumerate(Query query, Item blank = {}) {
    uint32_t count = 0;
    query(&count, static_cast<Item*>(nullptr));
    std::vector<Item> items(count, blank);
    query(&count, items.data());
    items.resize(count);
    return items;
}

bool lists_extension(const std::vector<VkExtensionProperties>& extensions, const char* name);

}  // namespace grilly::vulkan
