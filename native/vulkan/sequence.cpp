#include "vulkan/sequence.h"

#include <array>
#include <limits>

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

Sequence::Sequence(const Device& device, const Rates& rates)
    : commands(device, VK_COMMAND_BUFFER_LEVEL_SECONDARY),
      device_(device),
      rates_(rates),
      encoder_(device) {
    const VkCommandBufferInheritanceInfo nothing{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                        .pInheritanceInfo = &nothing};
    check(device.api.BeginCommandBuffer(commands.buffer, &info), "vkBeginCommandBuffer");
    encoder_.start(commands.buffer, true);
}

void Sequence::dispatch(const Launch& launch) {
    seconds += launch.seconds(rates_).value_or(std::numeric_limits<double>::infinity());
    // It will not be run then, and a huge launch is many dispatches.
    if (seconds > rates_.longest_batch_seconds) {
        return;
    }
    barriers += encoder_.admit(launch.accesses) ? 1 : 0;
    encoder_.dispatch(launch.pipeline->handle, launch.parameters, Piece::whole(launch.workgroups));
    ++dispatches;
}

void Sequence::copy(const std::string& /*name*/, const Region& source, const Region& target,
                    uint64_t size_bytes) {
    const std::array accesses{access_to(source, size_bytes, false),
                              access_to(target, size_bytes, true)};
    barriers += encoder_.admit(accesses) ? 1 : 0;
    encoder_.copy(source, target, size_bytes);
    seconds += rates_.seconds_to_copy(size_bytes);
}

void Sequence::end() const {
    check(device_.api.EndCommandBuffer(commands.buffer), "vkEndCommandBuffer");
}

}  // namespace grilly::vulkan
