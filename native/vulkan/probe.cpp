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

double Probe::time_launch(const PipelinePointer& pipeline, uint64_t workgroups) {
    const Region word = prepare(sizeof(uint32_t));
    const struct {
        uint64_t address;
        float half = 0.5F;
        uint32_t padding = 0;
    } parameters{.address = word.address};
    const std::array accesses{access_to(word, sizeof(uint32_t), true)};
    const Clock::time_point start = Clock::now();
    stream_.dispatch({.pipeline = pipeline,
                      .parameters = std::as_bytes(std::span(&parameters, 1)),
                      .workgroups = workgroups,
                      .accesses = accesses,
                      .demand = {}});
    stream_.wait_idle();
    return seconds_since(start);
}

double Probe::time_copies(uint64_t size_bytes, uint64_t count) {
    const Region source = prepare(size_bytes);
    const Clock::time_point start = Clock::now();
    stream_.submit_together([&] {
        for (uint64_t turn = 0; turn < count; ++turn) {
            stream_.copy("probe", source, source.advanced(size_bytes / 2), size_bytes / 2);
        }
    });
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
