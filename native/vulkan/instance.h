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

// In a forked child, the exit handlers of NVIDIA's driver (580) and of the Khronos validation layer
// (1.4) can wait for ever on a thread that only the parent has. Handlers run newest first, so call
// this after a driver may have added one: it adds another, which ends such a child.
void skip_exit_handlers_in_forked_children();

}  // namespace grilly::vulkan
