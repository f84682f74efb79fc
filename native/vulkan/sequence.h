// Commands that are encoded once, in a secondary command buffer, and that a stream runs many times.
#pragma once

#include "vulkan/encoder.h"
#include "vulkan/pipeline.h"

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
    explicit Sequence(const Device& device);

    // As those of `Stream`.
    void dispatch(const PipelinePointer& pipeline, std::span<const std::byte> push_constants,
                  uint64_t workgroups, std::span<const Access> accesses);
    void copy(const std::string& name, const Region& source, const Region& target,
              uint64_t size_bytes);
    void end() const;

    Commands commands;
    uint64_t dispatches = 0;
    uint64_t barriers = 0;
    uint64_t touched_bytes = 0;
    bool long_running = false;

  private:
    void admit(std::span<const Access> accesses);

    const Device& device_;
    Encoder encoder_;
};

}  // namespace grilly::vulkan
