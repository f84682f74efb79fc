// Commands that are encoded once, in a secondary command buffer, and that a stream runs many times.
#pragma once

#include "vulkan/encoder.h"
#include "vulkan/launch.h"

namespace grilly::vulkan {

// A command buffer with a pool of its own.
class Commands {
  public:
    Commands(const Device& device, VkCommandBufferLevel level);
    ~Commands();
    Commands(const Commands&) = delete;
    Commands& operator=(const Commands&) = delete;

    VkCommandPool pool = VK_NULL_HANDLE;
    VkCommandBuffer buffer = VK_NULL_HANDLE;

  private:
    const Device& device_;
};

class Sequence {
  public:
    Sequence(const Device& device, const Rates& rates);

    // As those of `Stream`. The parameters fit the push constants.
    void dispatch(const Launch& launch);
    void copy(const std::string& name, const Region& source, const Region& target,
              uint64_t size_bytes);
    void end() const;

    Commands commands;
    uint64_t dispatches = 0;
    uint64_t barriers = 0;
    double seconds = 0;  // estimated

  private:
    const Device& device_;
    const Rates& rates_;
    Encoder encoder_;
};

}  // namespace grilly::vulkan
