#include "vulkan/sequence.h"

#include <array>

#include "vulkan/error.h"

namespace grilly::vulkan {

Commands::Commands(const Device& device, VkCommandBufferLevel level) : device_(device) {
    const bool transient = level == VK_COMMAND_BUFFER_LEVEL_PRIMARY;
    const VkCommandPoolCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = transient ? VkCommandPoolCreateFlags{VK_COMMAND_POOL_CREATE_TRANSIENT_BIT} : 0,
        .queueFamilyIndex = device.adapter.queue_family};
    check(device.api.CreateCommandPool(device.handle, &info, nullptr, &pool),
          "vkCreateCommandPool");
    const VkCommandBufferAllocateInfo wanted{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .level = level,
        .commandBufferCount = 1};
    const VkResult result = device.api.AllocateCommandBuffers(device.handle, &wanted, &buffer);
    if (result < VK_SUCCESS) {
        device.api.DestroyCommandPool(device.handle, pool, nullptr);
    }
    check(result, "vkAllocateCommandBuffers");
}

Commands::~Commands() { device_.api.DestroyCommandPool(device_.handle, pool, nullptr); }

Sequence::Sequence(const Device& device)
    : commands(device, VK_COMMAND_BUFFER_LEVEL_SECONDARY), device_(device), encoder_(device) {
    const VkCommandBufferInheritanceInfo nothing{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                        .pInheritanceInfo = &nothing};
    check(device.api.BeginCommandBuffer(commands.buffer, &info), "vkBeginCommandBuffer");
    encoder_.start(commands.buffer, true);
}

void Sequence::admit(std::span<const Access> accesses) {
    barriers += encoder_.admit(accesses) ? 1 : 0;
    touched_bytes += extent_bytes(accesses);
}

void Sequence::dispatch(const PipelinePointer& pipeline, std::span<const std::byte> push_constants,
                        uint64_t workgroups, std::span<const Access> accesses) {
    admit(accesses);
    encoder_.dispatch(pipeline->handle, push_constants, Grid(device_, pipeline->name, workgroups));
    ++dispatches;
    long_running = long_running || is_long_running(pipeline->name);
}

void Sequence::copy(const std::string& /*name*/, const Region& source, const Region& target,
                    uint64_t size_bytes) {
    admit(std::array{access_to(source, size_bytes, false), access_to(target, size_bytes, true)});
    encoder_.copy(source, target, size_bytes);
}

void Sequence::end() const {
    check(device_.api.EndCommandBuffer(commands.buffer), "vkEndCommandBuffer");
}

}  // namespace grilly::vulkan
