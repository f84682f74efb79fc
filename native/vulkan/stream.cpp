#include "vulkan/stream.h"

#include <chrono>
#include <stdexcept>

#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

using CommandKind = Backlog::Command::Kind;

// Of one launch, each as wide as the device allows.
constexpr uint64_t most_dispatches = 65'535;

}  // namespace

Stream::Stream(const Device& device, BlockingRunner run_blocking, PipelineMaker& maker)
    : device_(device),
      maker_(maker),
      timeline_(device),
      batches_(device, timeline_, rates, *this, run_blocking) {
    rates.wave_workgroups = std::max(device.adapter.limits.multiprocessors, 1U);
}

void Stream::dispatch(const Launch& launch) {
    Pipeline& pipeline = *launch.pipeline;
    if (launch.workgroups > most_dispatches * device_.adapter.limits.workgroups_per_axis) {
        throw std::invalid_argument(pipeline.name + ": " + std::to_string(launch.workgroups) +
                                    " workgroups are more than one launch can have");
    }
    if (launch.parameters.size() > ParameterPages::page_bytes) {
        throw std::invalid_argument(pipeline.name + ": the parameters take more than 64 KiB");
    }
    const Room room{.parameter_bytes = launch.parameters.size(),
                    .seconds = rates.seconds_for(launch.demand.work)};
    const bool is_plain = room.seconds <= rates.longest_batch_seconds && !pipeline.history;
    if (make_room(&pipeline, is_plain ? room : Room{}) && is_plain) {
        batches_.dispatch(pipeline, launch.parameters, Piece::whole(launch.workgroups),
                          launch.accesses, room.seconds);
    } else {
        backlog_.add({.kind = CommandKind::dispatch,
                      .accesses = {launch.accesses.begin(), launch.accesses.end()},
                      .bytes = {launch.parameters.begin(), launch.parameters.end()},
                      .pipeline = launch.pipeline,
                      .workgroups = launch.workgroups,
                      .demand = launch.demand});
        advance_at_once();
    }
    ++dispatches;
}

void Stream::write(const Region& target, std::span<const std::byte> bytes) {
    if (make_room(nullptr, {})) {
        batches_.write(target, bytes);
    } else {
        backlog_.add(
            {.kind = CommandKind::write, .bytes = {bytes.begin(), bytes.end()}, .target = target});
    }
}

uint64_t Stream::copy(const std::string& name, const Region& source, const Region& target,
                      uint64_t size_bytes) {
    if (make_room(nullptr, {.seconds = rates.seconds_to_copy(size_bytes)})) {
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

bool Stream::make_room(const Pipeline* pipeline, const Room& room) {
    if (is_together_) {
        return backlog_.empty() && (pipeline == nullptr || pipeline->is_ready()) &&
               batches_.try_to_make_room(room);
    }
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
        } else if (batches_.has_room(room)) {
            return true;
        } else {
            batches_.make_room(room);
        }
    }
}

// The maker and a wait can both run the embedder's code, which may use the stream. So nothing that
// was seen before either call is trusted after it.
PipelinePointer Stream::advance_toward(uint64_t ticket) {
    PipelinePointer asked_about;
    while (!backlog_.empty() && encoded_ticket() < ticket) {
        timeline_.check_not_lost();
        const Backlog::Command& first = backlog_.first();
        if (!first.is_ready()) {
            if (first.pipeline == asked_about) {
                return asked_about;
            }
            asked_about = first.pipeline;
            maker_.try_to_finish(*asked_about);
            continue;
        }
        const Step step = next_step();
        if (step.rest.is_timed && timeline_.finished() < batches_.latest_ticket()) {
            batches_.wait(batches_.latest_ticket());
        } else if (!batches_.has_room(step.room)) {
            batches_.make_room(step.room);
        } else if (step.rest.is_timed) {
            take_timed(step);
        } else {
            take(step);
        }
    }
    return nullptr;
}

void Stream::advance_at_once() {
    try {
        while (!backlog_.empty() && backlog_.first().is_ready() && !is_lost()) {
            const Step step = next_step();
            if (step.rest.is_timed || !batches_.try_to_make_room(step.room)) {
                return batches_.try_to_submit();
            }
            take(step);
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next call meets it again
    }
}

Step Stream::next_step() {
    const Backlog::Command& first = backlog_.first();
    if (first.kind == CommandKind::dispatch) {
        return next_piece(rates, first.launch(), first.cutting);
    }
    return {.room = {.seconds = rates.seconds_to_copy(first.size_bytes)}};
}

void Stream::take(const Step& step) {
    if (const PipelinePointer& pipeline = backlog_.first().pipeline;
        pipeline && pipeline->history) {
        pipeline->history->note_untimed(step.room.seconds);
    }
    const uint64_t ticket = encoded_ticket() + 1;
    if (!backlog_.encode_first(batches_, step)) {
        tickets_.add_piece(ticket, timeline_.finished());
    }
}

void Stream::take_timed(const Step& step) {
    const PipelinePointer pipeline = backlog_.first().pipeline;
    std::optional<History>& history = pipeline->history;
    if (history && step.piece.first == 0) {
        history->begin(backlog_.first().demand.magnitudes);
    }
    const auto start = std::chrono::steady_clock::now();
    take(step);
    batches_.wait(batches_.latest_ticket());
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (history) {
        history->note_piece(step.piece.workgroups(), taken.count(), rates.longest_batch_seconds);
    }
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

void Stream::catch_up(const Room& room) {
    while (!make_room(nullptr, room)) {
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
    // Only here may it wait. What finds no room afterwards goes to the backlog.
    catch_up({});
    const auto hold = [&](bool held) {
        is_together_ = held;
        batches_.hold_together(held);
    };
    hold(true);
    try {
        record();
    } catch (const std::exception& failure) {
        hold(false);
        timeline_.lose(std::string("a replay was cut short: ") + failure.what());
    }
    hold(false);
    if (!backlog_.empty()) {
        backlog_.end_batch();
    }
    batches_.try_to_submit();
}

std::shared_ptr<const Sequence> Stream::encode(const std::function<void(Sequence&)>& record) {
    // Launches that are yet to be timed tell how long these will take.
    catch_up({});
    std::erase_if(sequences_, [](const auto& sequence) { return sequence.use_count() == 1; });
    const auto sequence = std::make_shared<Sequence>(device_, rates);
    record(*sequence);
    sequence->end();
    if (sequence->seconds > rates.longest_batch_seconds) {
        return nullptr;
    }
    sequences_.push_back(sequence);
    return sequence;
}

void Stream::run(const std::shared_ptr<const Sequence>& sequence) {
    catch_up({.seconds = sequence->seconds});
    batches_.run(sequence);
    dispatches += sequence->dispatches;
}

void Stream::wait(uint64_t ticket, const Arrival& has_arrived) {
    while (const PipelinePointer awaited = advance_toward(ticket)) {
        wait_for_pipeline(awaited);
    }
    batches_.wait(tickets_.on_timeline(ticket), has_arrived);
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
