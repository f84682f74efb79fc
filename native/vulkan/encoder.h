// Writes commands into a command buffer, with a barrier wherever two of them conflict.
#pragma once

#include <algorithm>
#include <span>

#include "vulkan/buffer.h"
#include "vulkan/hazards.h"

namespace grilly::vulkan {

// The push constants open with the number of a dispatch's first workgroup, which the kernel adds to
// its own. So any range of a launch's workgroups can be run alone.
inline constexpr uint32_t first_workgroup_bytes = sizeof(uint64_t);

// Otherwise the kernel is given the parameters' address.
inline bool fit_push_constants(const Device& device, uint64_t parameter_bytes) {
    return first_workgroup_bytes + parameter_bytes <= device.adapter.limits.push_constant_bytes;
}

// Some of a launch's workgroups. Those are seen as *stripes* of one length, of which the last may
// be cut short, and a piece takes the same range from each.
struct Piece {
    static Piece whole(uint64_t workgroups) {
        return {.count = workgroups, .stripe_length = workgroups, .launched = workgroups};
    }
    [[nodiscard]] bool is_last() const { return first + count == stripe_length; }
    [[nodiscard]] uint64_t workgroups() const {
        const uint64_t in_short_stripe =
            std::clamp(launched % stripe_length, first, first + count) - first;
        return (launched / stripe_length * count) + in_short_stripe;
    }

    uint64_t first = 0;
    uint64_t count = 0;
    uint64_t stripe_length = 0;
    uint64_t launched = 0;  // all the workgroups
};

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

    void dispatch(VkPipeline pipeline, std::span<const std::byte> parameters, const Piece& piece);
    void copy(const Region& source, const Region& target, uint64_t size_bytes) const;
    void execute(VkCommandBuffer secondary);

    VkCommandBuffer buffer = VK_NULL_HANDLE;
    uint64_t command_count = 0;

  private:
    void forget_state();

    const Device& device_;
    VkPipeline bound_ = VK_NULL_HANDLE;
    uint64_t first_workgroup_ = UINT64_MAX;  // as last pushed, since it outlasts the pipeline
    Hazards hazards_;
};

}  // namespace grilly::vulkan
