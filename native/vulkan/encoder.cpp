#include "vulkan/encoder.h"

#include <stdexcept>

namespace grilly::vulkan {
namespace {

// Of a grid of workgroups; every device allows this many.
constexpr uint64_t most_rows = 65'535;

constexpr VkPipelineStageFlags stages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags any_write = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags any_read = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

}  // namespace

Grid::Grid(const Device& device, const std::string& name, uint64_t workgroups) {
    const uint64_t widest = device.adapter.limits.workgroups_per_axis;
    const uint64_t needed = (workgroups + widest - 1) / widest;
    if (needed > most_rows) {
        throw std::invalid_argument(name + ": " + std::to_string(workgroups) +
                                    " workgroups are more than one launch can have");
    }
    rows = static_cast<uint32_t>(needed);
    columns = static_cast<uint32_t>((workgroups + needed - 1) / needed);
}

bool is_long_running(const std::string& name) {
    return name.find(" (in pieces)") != std::string::npos;
}

void Encoder::start(VkCommandBuffer commands, bool earlier_have_finished) {
    if (earlier_have_finished) {
        hazards_.forget();
    }
    buffer = commands;
    bound_ = VK_NULL_HANDLE;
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

void Encoder::dispatch(VkPipeline pipeline, std::span<const std::byte> push_constants,
                       const Grid& grid) {
    const GladVulkanContext& api = device_.api;
    if (pipeline != bound_) {
        api.CmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        bound_ = pipeline;
    }
    api.CmdPushConstants(buffer, device_.pipeline_layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         static_cast<uint32_t>(push_constants.size()), push_constants.data());
    api.CmdDispatch(buffer, grid.columns, grid.rows, 1);
}

void Encoder::copy(const Region& source, const Region& target, uint64_t size_bytes) const {
    const VkBufferCopy range{
        .srcOffset = source.offset_bytes, .dstOffset = target.offset_bytes, .size = size_bytes};
    device_.api.CmdCopyBuffer(buffer, source.buffer, target.buffer, 1, &range);
}

void Encoder::execute(VkCommandBuffer secondary) {
    device_.api.CmdExecuteCommands(buffer, 1, &secondary);
    bound_ = VK_NULL_HANDLE;
}

}  // namespace grilly::vulkan
