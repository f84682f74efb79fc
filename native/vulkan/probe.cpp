#include "vulkan/probe.h"

#include <array>
#include <chrono>

namespace grilly::vulkan {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

Region Probe::prepare(uint64_t size_bytes) {
    stream_.wait_idle();
    if (!scratch_ || scratch_->size_bytes < size_bytes) {
        free_memory();
        scratch_ = std::make_unique<Buffer>(device_, size_bytes, MemoryKind::device);
    }
    return scratch_->region;
}

double Probe::time_launch(const PipelinePointer& pipeline, uint64_t workgroups,
                          uint64_t size_bytes) {
    const Region memory = prepare(size_bytes);
    const struct {
        uint64_t address;
        float half = 0.5F;
        uint32_t padding = 0;
    } parameters{.address = memory.address};
    const std::array accesses{access_to(memory, size_bytes, true)};
    const Clock::time_point start = Clock::now();
    stream_.dispatch({.pipeline = pipeline,
                      .parameters = std::as_bytes(std::span(&parameters, 1)),
                      .workgroups = workgroups,
                      .accesses = accesses,
                      .demand = {}});
    stream_.wait_idle();
    return seconds_since(start);
}

void Probe::free_memory() {
    // A signal's handler may have queued more during the wait.
    while (scratch_ && !stream_.is_known_to_have_finished(stream_.latest_ticket())) {
        stream_.wait_idle();
    }
    scratch_.reset();
}

}  // namespace grilly::vulkan
