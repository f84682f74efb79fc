// Writes commands into a command buffer, with a barrier wherever two of them conflict.
#pragma once

#include <span>
#include <string>

#include "vulkan/buffer.h"
#include "vulkan/hazards.h"

namespace grilly::vulkan {

struct Grid {
    Grid() = default;
    // Grids wider than the device allows are folded into two axes, with surplus workgroups.
    Grid(const Device& device, const std::string& name, uint64_t workgroups);

    uint32_t columns = 0;
    uint32_t rows = 0;
};

// Whether `_kernels` has cut this launch to suit a watchdog.
bool is_long_running(const std::string& name);

inline Access access_to(const Region& region, uint64_t size_bytes, bool writes) {
    return {.begin = region.address, .end = region.address + size_bytes, .writes = writes};
}

class Encoder {
  public:
    explicit Encoder(const Device& device) : device_(device) {}

    // Goes on in another buffer. A barrier also orders earlier buffers, so hazards carry over. They
    // end once the host has seen those finish, since a submission makes their writes visible.
    void start(VkCommandBuffer commands, bool earlier_have_finished);
    // Comes before each command. Returns whether it placed a barrier.
    bool admit(std::span<const Access> accesses, bool always_waits = false);
    void barrier(VkPipelineStageFlags later_stages, VkAccessFlags later_accesses) const;

    void dispatch(VkPipeline pipeline, std::span<const std::byte> push_constants, const Grid& grid);
    void copy(const Region& source, const Region& target, uint64_t size_bytes) const;
    void execute(VkCommandBuffer secondary);

    VkCommandBuffer buffer = VK_NULL_HANDLE;
    uint64_t command_count = 0;

  private:
    const Device& device_;
    VkPipeline bound_ = VK_NULL_HANDLE;
    Hazards hazards_;
};

}  // namespace grilly::vulkan
