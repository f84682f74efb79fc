#include "vulkan/timer.h"

#include <algorithm>

#include "vulkan/error.h"

namespace grilly::vulkan {

Timer::Timer(const Device& device) : device_(device) {
    if (device.adapter.timestamp_bits == 0) {
        throw Error("profile: " + device.adapter.name + " has no timestamps");
    }
}

Timer::~Timer() {
    for (VkQueryPool pool : pools_) {
        device_.api.DestroyQueryPool(device_.handle, pool, nullptr);
    }
}

void Timer::start(VkCommandBuffer commands, const std::string& name, uint64_t bytes) {
    const auto place = static_cast<uint32_t>(commands_.size() % commands_per_pool);
    if (place == 0) {
        const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                         .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                         .queryCount = 2 * commands_per_pool};
        VkQueryPool pool = VK_NULL_HANDLE;
        check(device_.api.CreateQueryPool(device_.handle, &info, nullptr, &pool),
              "vkCreateQueryPool");
        pools_.push_back(pool);
        device_.api.CmdResetQueryPool(commands, pool, 0, info.queryCount);
    }
    commands_.push_back({.name = name, .bytes = bytes});
    device_.api.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pools_.back(),
                                  2 * place);
}

void Timer::stop(VkCommandBuffer commands) {
    const auto place = static_cast<uint32_t>((commands_.size() - 1) % commands_per_pool);
    device_.api.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pools_.back(),
                                  (2 * place) + 1);
}

void Timer::note_submission() {
    if (first_submission_seconds_ < 0) {
        first_submission_seconds_ = host_seconds();
    }
}

void Timer::note_wait(double start_seconds) {
    waits.push_back({.name = "wait",
                     .start_seconds = start_seconds,
                     .seconds = host_seconds() - start_seconds});
}

void Timer::note_transfer(const std::string& name, uint64_t bytes, double start_seconds) {
    transfers_.push_back({.name = name,
                          .bytes = bytes,
                          .start_seconds = start_seconds,
                          .seconds = host_seconds() - start_seconds});
}

double Timer::host_seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - made_).count();
}

std::vector<Timer::Interval> Timer::read_commands() const {
    std::vector<uint64_t> ticks(2 * commands_.size());
    for (size_t pool = 0; pool < pools_.size(); ++pool) {
        const size_t first = pool * 2 * commands_per_pool;
        const auto count = static_cast<uint32_t>(
            std::min<size_t>(size_t{2} * commands_per_pool, ticks.size() - first));
        check(device_.api.GetQueryPoolResults(
                  device_.handle, pools_[pool], 0, count, count * sizeof(uint64_t), &ticks[first],
                  sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
              "vkGetQueryPoolResults");
    }
    // The counter wraps at its width.
    const uint64_t mask = ~uint64_t{0} >> (64 - device_.adapter.timestamp_bits);
    const auto seconds_between = [&](size_t earlier, size_t later) {
        return static_cast<double>((ticks[later] - ticks[earlier]) & mask) *
               device_.adapter.timestamp_nanoseconds * 1e-9;
    };
    std::vector<Interval> intervals = commands_;
    for (size_t index = 0; index < intervals.size(); ++index) {
        intervals[index].start_seconds = first_submission_seconds_ + seconds_between(0, 2 * index);
        intervals[index].seconds = seconds_between(2 * index, (2 * index) + 1);
    }
    intervals.insert(intervals.end(), transfers_.begin(), transfers_.end());
    std::ranges::sort(intervals, {}, &Interval::start_seconds);
    return intervals;
}

}  // namespace grilly::vulkan
