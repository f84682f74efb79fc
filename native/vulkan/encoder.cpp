#include "vulkan/encoder.h"

namespace grilly::vulkan {
namespace {

constexpr VkPipelineStageFlags stages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags any_write = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags any_read = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

}  // namespace

void Encoder::forget_state() {
    bound_ = VK_NULL_HANDLE;
    first_workgroup_ = UINT64_MAX;
}

void Encoder::start(VkCommandBuffer commands, bool earlier_have_finished) {
    if (earlier_have_finished) {
        hazards_.forget();
    }
    buffer = commands;
    forget_state();
    command_count = 0;
}

bool Encoder::admit(std::span<const Access> accesses, bool always_waits) {
    ++command_count;
    const bool waits = hazards_.admit(accesses, always_waits);
    if (waits) {
        barrier(stages, any_read | any_write);
    }
    return waits;
}

void Encoder::barrier(VkPipelineStageFlags later_stages, VkAccessFlags later_accesses) const {
    const VkMemoryBarrier memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                 .srcAccessMask = any_write,
                                 .dstAccessMask = later_accesses};
    device_.api.CmdPipelineBarrier(buffer, stages, later_stages, 0, 1, &memory, 0, nullptr, 0,
                                   nullptr);
}

void Encoder::dispatch(VkPipeline pipeline, std::span<const std::byte> parameters,
                       const Piece& piece) {
    const GladVulkanContext& api = device_.api;
    if (pipeline != bound_) {
        api.CmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        bound_ = pipeline;
    }
    api.CmdPushConstants(buffer, device_.pipeline_layout, VK_SHADER_STAGE_COMPUTE_BIT,
                         first_workgroup_bytes, static_cast<uint32_t>(parameters.size()),
                         parameters.data());
    const uint64_t widest = device_.adapter.limits.workgroups_per_axis;
    for (uint64_t start = piece.first; start < piece.launched; start += piece.stripe_length) {
        const uint64_t end = std::min(start + piece.count, piece.launched);
        for (uint64_t first = start; first < end; first += widest) {
            if (first != first_workgroup_) {
                api.CmdPushConstants(buffer, device_.pipeline_layout, VK_SHADER_STAGE_COMPUTE_BIT,
                                     0, first_workgroup_bytes, &first);
                first_workgroup_ = first;
            }
            api.CmdDispatch(buffer, static_cast<uint32_t>(std::min(end - first, widest)), 1, 1);
        }
    }
}

void Encoder::copy(const Region& source, const Region& target, uint64_t size_bytes) const {
    const VkBufferCopy range{
        .srcOffset = source.offset_bytes, .dstOffset = target.offset_bytes, .size = size_bytes};
    device_.api.CmdCopyBuffer(buffer, source.buffer, target.buffer, 1, &range);
}

void Encoder::execute(VkCommandBuffer secondary) {
    device_.api.CmdExecuteCommands(buffer, 1, &secondary);
    forget_state();
}

}  // namespace grilly::vulkan
