#include "vulkan/stream.h"

#include <stdexcept>

#include "vulkan/error.h"

namespace grilly::vulkan {

using CommandKind = Backlog::Command::Kind;

Stream::Stream(const Device& device, BlockingRunner run_blocking, PipelineMaker& maker)
    : device_(device),
      maker_(maker),
      timeline_(device),
      batches_(device, timeline_, *this, run_blocking) {}

void Stream::dispatch(const PipelinePointer& pipeline, std::span<const std::byte> parameters,
                      uint64_t workgroups, std::span<const Access> accesses) {
    const Grid grid(device_, pipeline->name, workgroups);
    if (parameters.size() > ParameterPages::page_bytes) {
        throw std::invalid_argument(pipeline->name + ": the parameters take more than 64 KiB");
    }
    if (make_room(pipeline.get(), parameters.size())) {
        batches_.dispatch(*pipeline, parameters, grid, accesses);
    } else {
        backlog_.add({.kind = CommandKind::dispatch,
                      .accesses = {accesses.begin(), accesses.end()},
                      .bytes = {parameters.begin(), parameters.end()},
                      .pipeline = pipeline,
                      .grid = grid});
    }
    ++dispatches;
}

void Stream::write(const Region& target, std::span<const std::byte> bytes) {
    if (make_room(nullptr, 0)) {
        batches_.write(target, bytes);
    } else {
        backlog_.add(
            {.kind = CommandKind::write, .bytes = {bytes.begin(), bytes.end()}, .target = target});
    }
}

uint64_t Stream::copy(const std::string& name, const Region& source, const Region& target,
                      uint64_t size_bytes) {
    if (make_room(nullptr, 0)) {
        batches_.copy(name, source, target, size_bytes);
    } else {
        backlog_.add({.kind = CommandKind::copy,
                      .accesses = {access_to(source, size_bytes, false),
                                   access_to(target, size_bytes, true)},
                      .name = name,
                      .source = source,
                      .target = target,
                      .size_bytes = size_bytes});
    }
    return latest_ticket();
}

bool Stream::make_room(const Pipeline* pipeline, uint64_t parameter_bytes) {
    while (true) {
        timeline_.check_not_lost();
        if (const PipelinePointer awaited = advance_toward(UINT64_MAX)) {
            if (!backlog_.is_full()) {
                return false;
            }
            wait_for_pipeline(awaited);
        } else if (pipeline != nullptr && !pipeline->is_ready()) {
            // The device need not idle meanwhile.
            batches_.try_to_submit();
            return false;
        } else if (batches_.has_room(parameter_bytes)) {
            return true;
        } else {
            batches_.make_room(parameter_bytes);
        }
    }
}

// The maker and a wait can both run the embedder's code, which may use the stream. So nothing that
// was seen before either call is trusted after it.
PipelinePointer Stream::advance_toward(uint64_t ticket) {
    PipelinePointer asked_about;
    while (!backlog_.empty() && batches_.latest_ticket() < ticket) {
        timeline_.check_not_lost();
        const Backlog::Command& first = backlog_.first();
        if (!first.is_ready()) {
            if (first.pipeline == asked_about) {
                return asked_about;
            }
            asked_about = first.pipeline;
            maker_.try_to_finish(*asked_about);
        } else if (batches_.has_room(first.parameter_bytes())) {
            backlog_.encode_first(batches_);
        } else {
            batches_.make_room(first.parameter_bytes());
        }
    }
    return nullptr;
}

void Stream::wait_for_pipeline(const PipelinePointer& pipeline) {
    batches_.try_to_submit();
    const double start_seconds = timer ? timer->host_seconds() : 0;
    try {
        maker_.finish(*pipeline);
    } catch (const Error& failure) {
        if (++pipeline->failures > 1) {
            maker_.note_unwritten(backlog_.cancel(*pipeline), failure.what());
        }
        throw;
    }
    if (timer) {
        timer->note_wait(start_seconds);
    }
}

void Stream::catch_up() {
    while (!make_room(nullptr, 0)) {
        wait_for_pipeline(PipelinePointer(backlog_.first().pipeline));
    }
}

void Stream::submit() {
    if (backlog_.empty()) {
        batches_.submit();
    } else {
        backlog_.end_batch();
    }
}

void Stream::submit_together(const std::function<void()>& record) {
    // Only before the first command may a wait be interrupted.
    catch_up();
    batches_.hold_together(true);
    try {
        record();
    } catch (const std::exception& failure) {
        batches_.hold_together(false);
        timeline_.lose(std::string("a replay was cut short: ") + failure.what());
    }
    batches_.hold_together(false);
    batches_.try_to_submit();
}

std::shared_ptr<const Sequence> Stream::encode(const std::function<void(Sequence&)>& record) {
    timeline_.check_not_lost();
    std::erase_if(sequences_, [](const auto& sequence) { return sequence.use_count() == 1; });
    const auto sequence = std::make_shared<Sequence>(device_);
    record(*sequence);
    sequence->end();
    if (sequence->long_running || !batches_.fits_one_batch(sequence->touched_bytes)) {
        return nullptr;
    }
    sequences_.push_back(sequence);
    return sequence;
}

void Stream::run(const std::shared_ptr<const Sequence>& sequence) {
    catch_up();
    batches_.run(sequence);
    dispatches += sequence->dispatches;
}

void Stream::wait(uint64_t ticket, const Arrival& has_arrived) {
    while (const PipelinePointer awaited = advance_toward(ticket)) {
        wait_for_pipeline(awaited);
    }
    batches_.wait(ticket, has_arrived);
}

void Stream::drain() {
    try {
        if (!is_lost()) {
            return wait_idle();
        }
    } catch (const Error&) {
        device_.api.DeviceWaitIdle(device_.handle);
        throw;
    }
    device_.api.DeviceWaitIdle(device_.handle);
}

}  // namespace grilly::vulkan
