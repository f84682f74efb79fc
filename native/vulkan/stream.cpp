#include "vulkan/stream.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

// A batch goes out when it is full, which keeps it short for a desktop watchdog, or when it is
// worth a submission and the device is about to run dry.
constexpr uint64_t full_commands = 256;
constexpr uint64_t full_batches_held_back = 4;
constexpr uint64_t worthwhile_commands = 64;
constexpr uint64_t worthwhile_bytes = uint64_t{32} << 20;
constexpr uint64_t batches_to_keep_queued = 2;
// When the host is the slower of the two, a submission for every launch would slow it further.
constexpr std::chrono::microseconds shortest_pause{150};

constexpr size_t batch_slots = 16;

// A round trip takes 17 microseconds spinning and 44 sleeping (H200, driver 580).
constexpr std::chrono::microseconds spin_time{200};
// Sleeps are this short so that Ctrl-C is seen promptly.
constexpr uint64_t sleep_nanoseconds = 50'000'000;

// The most bytes that a batch touches. Vulkan tells nothing of speed, so memory stands for it.
uint64_t full_bytes_of(const Adapter& adapter) {
    constexpr uint64_t least = uint64_t{128} << 20;
    constexpr uint64_t most = uint64_t{4} << 30;
    return adapter.kind == "integrated" ? least
                                        : std::clamp(adapter.limits.memory_bytes / 16, least, most);
}

}  // namespace

Stream::Stream(const Device& device, BlockingRunner run_blocking)
    : device_(device),
      run_blocking_(run_blocking),
      full_bytes_(full_bytes_of(device.adapter)),
      encoder_(device),
      pages_(device) {
    const GladVulkanContext& api = device.api;
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo semaphore{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                          .pNext = &type};
    check(api.CreateSemaphore(device.handle, &semaphore, nullptr, &timeline_), "vkCreateSemaphore");
    while (batches_.size() < batch_slots) {
        batches_.emplace_back(device);
    }
}

void Stream::dispatch(const PipelinePointer& pipeline, std::span<const std::byte> parameters,
                      uint64_t workgroups, std::span<const Access> accesses) {
    const std::string& name = pipeline->name;
    const Grid grid(device_, name, workgroups);
    uint64_t address = 0;
    if (parameters.size() > ParameterPages::page_bytes) {
        throw std::invalid_argument(name + ": the parameters take more than 64 KiB");
    }
    if (parameters.size() > device_.adapter.limits.push_constant_bytes) {
        address = add_to_page(parameters);
        parameters = std::as_bytes(std::span(&address, 1));
    }
    begin_command(name, accesses);
    encoder_.dispatch(pipeline->handle, parameters, grid);
    ++dispatches;
    end_command();
    submit_if_due(is_long_running(name));
}

uint64_t Stream::add_to_page(std::span<const std::byte> parameters) {
    if (!pages_.has_room(parameters.size())) {
        wait(pages_.next_page_ticket());
        begin_batch();
        pages_.turn_page(encoder_);
        page_is_new_ = true;
    }
    return pages_.add(parameters, submitted_ticket_ + 1);
}

void Stream::write(const Region& target, std::span<const std::byte> bytes) {
    begin_command("upload", std::array{access_to(target, bytes.size(), true)});
    device_.api.CmdUpdateBuffer(encoder_.buffer, target.buffer, target.offset_bytes, bytes.size(),
                                bytes.data());
    end_command();
    submit_if_due(false);
}

uint64_t Stream::copy(const std::string& name, const Region& source, const Region& target,
                      uint64_t size_bytes) {
    const std::array accesses{access_to(source, size_bytes, false),
                              access_to(target, size_bytes, true)};
    begin_command(name, accesses, size_bytes);
    encoder_.copy(source, target, size_bytes);
    end_command();
    return submitted_ticket_ + 1;
}

void Stream::begin_command(const std::string& name, std::span<const Access> accesses,
                           uint64_t copied_bytes) {
    begin_batch();
    barriers += encoder_.admit(accesses, std::exchange(page_is_new_, false) || timer) ? 1 : 0;
    const uint64_t bytes = extent_bytes(accesses);
    recorded_bytes_ += bytes;
    if (timer) {
        timer->start(encoder_.buffer, name, copied_bytes > 0 ? copied_bytes : bytes);
    }
}

void Stream::end_command() {
    if (timer) {
        timer->stop(encoder_.buffer);
    }
}

void Stream::submit_if_due(bool long_running) {
    const auto is_due = [&] {
        if (holding_back_) {
            return recorded_bytes_ >= full_bytes_ * full_batches_held_back;
        }
        const bool full = encoder_.command_count >= full_commands || recorded_bytes_ >= full_bytes_;
        const bool worthwhile = encoder_.command_count % worthwhile_commands == 0 ||
                                recorded_bytes_ >= worthwhile_bytes;
        return full || (worthwhile &&
                        std::chrono::steady_clock::now() - last_submission_ >= shortest_pause &&
                        submitted_ticket_ - finished_ticket() < batches_to_keep_queued);
    };
    try {
        if (long_running || is_due()) {
            submit();
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next call meets it again
    }
}

void Stream::open_next_buffer() {
    Batch& batch = next_batch();
    guard(device_.api.ResetCommandPool(device_.handle, batch.commands.pool, 0),
          "vkResetCommandPool");
    batch.sequences.clear();
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    guard(device_.api.BeginCommandBuffer(batch.commands.buffer, &info), "vkBeginCommandBuffer");
    opened_ = batch.commands.buffer;
}

void Stream::open_ahead() {
    const bool slot_is_free = submitted_ticket_ + 1 <= finished_ticket_ + batches_.size();
    if (slot_is_free && opened_ == VK_NULL_HANDLE && encoder_.buffer == VK_NULL_HANDLE &&
        unsent_ == VK_NULL_HANDLE) {
        try {
            open_next_buffer();
        } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): the next batch tries again
        }
    }
}

void Stream::begin_batch() {
    check_not_lost();
    if (encoder_.buffer != VK_NULL_HANDLE) {
        return;
    }
    submit();
    const uint64_t ticket = submitted_ticket_ + 1;
    if (ticket > batches_.size()) {
        wait(ticket - batches_.size());
    }
    if (opened_ == VK_NULL_HANDLE) {
        open_next_buffer();
    }
    encoder_.start(std::exchange(opened_, VK_NULL_HANDLE), finished_ticket_ == submitted_ticket_);
    recorded_bytes_ = 0;
}

void Stream::submit() {
    check_not_lost();
    if (encoder_.buffer != VK_NULL_HANDLE) {
        encoder_.barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
        pages_.close_page();
        unsent_ = std::exchange(encoder_.buffer, VK_NULL_HANDLE);
        if (const VkResult result = device_.api.EndCommandBuffer(unsent_); result < VK_SUCCESS) {
            lose("vkEndCommandBuffer failed with " + describe(result));
        }
    }
    if (unsent_ == VK_NULL_HANDLE) {
        return;
    }
    const uint64_t ticket = submitted_ticket_ + 1;
    const VkTimelineSemaphoreSubmitInfo signal{
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .signalSemaphoreValueCount = 1,
        .pSignalSemaphoreValues = &ticket};
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &signal,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &unsent_,
                            .signalSemaphoreCount = 1,
                            .pSignalSemaphores = &timeline_};
    guard(device_.api.QueueSubmit(device_.queue, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
    unsent_ = VK_NULL_HANDLE;
    submitted_ticket_ = ticket;
    last_submission_ = std::chrono::steady_clock::now();
    ++submissions;
    if (timer) {
        timer->note_submission();
    }
}

void Stream::submit_together(const std::function<void()>& record) {
    // Only before the first command may the wait for a free batch be interrupted.
    begin_batch();
    holding_back_ = true;
    try {
        record();
    } catch (const std::exception& failure) {
        holding_back_ = false;
        lose(std::string("a replay was cut short: ") + failure.what());
    }
    holding_back_ = false;
    submit_if_due(true);
}

std::shared_ptr<const Sequence> Stream::encode(const std::function<void(Sequence&)>& record) {
    check_not_lost();
    std::erase_if(sequences_, [](const auto& sequence) { return sequence.use_count() == 1; });
    const auto sequence = std::make_shared<Sequence>(device_);
    record(*sequence);
    sequence->end();
    if (sequence->long_running || sequence->touched_bytes >= full_bytes_ * full_batches_held_back) {
        return nullptr;
    }
    sequences_.push_back(sequence);
    return sequence;
}

void Stream::run(const std::shared_ptr<const Sequence>& sequence) {
    constexpr std::array everything{Access{.begin = 0, .end = UINT64_MAX, .writes = true}};
    begin_batch();
    next_batch().sequences.push_back(sequence);
    barriers += sequence->barriers + (encoder_.admit(everything) ? 1 : 0);
    encoder_.execute(sequence->commands.buffer);
    dispatches += sequence->dispatches;
    submit_if_due(true);
}

uint64_t Stream::finished_ticket() {
    uint64_t value = 0;
    guard(device_.api.GetSemaphoreCounterValue(device_.handle, timeline_, &value),
          "vkGetSemaphoreCounterValue");
    // After a reset, a driver may release waiters by giving the counter its greatest value.
    if (value > submitted_ticket_) {
        lose("the driver signalled work that was never submitted");
    }
    return finished_ticket_ = value;
}

Stream::Outcome Stream::block_until(uint64_t ticket, bool spin) const {
    const auto deadline = std::chrono::steady_clock::now() + spin_time;
    while (spin && std::chrono::steady_clock::now() < deadline) {
        uint64_t value = 0;
        const VkResult result =
            device_.api.GetSemaphoreCounterValue(device_.handle, timeline_, &value);
        if (result < VK_SUCCESS || value >= ticket) {
            return {.result = result, .call = "vkGetSemaphoreCounterValue"};
        }
    }
    const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = &timeline_,
                                   .pValues = &ticket};
    return {.result = device_.api.WaitSemaphores(device_.handle, &info, sleep_nanoseconds),
            .call = "vkWaitSemaphores"};
}

void Stream::wait(uint64_t ticket) {
    check_not_lost();
    if (ticket > submitted_ticket_) {
        submit();
    }
    open_ahead();
    // A software driver needs the core that spinning would take.
    bool spin = device_.adapter.kind != "software";
    while (finished_ticket_ < ticket && finished_ticket() < ticket) {
        const double start_seconds = timer ? timer->host_seconds() : 0;
        Outcome outcome{};
        const auto block = [&] { outcome = block_until(ticket, spin); };
        if (holding_back_) {
            block();
        } else {
            run_blocking_(block);
        }
        guard(outcome.result, outcome.call);
        spin = false;
        if (timer) {
            timer->waits.push_back({.name = "wait",
                                    .start_seconds = start_seconds,
                                    .seconds = timer->host_seconds() - start_seconds});
        }
    }
}

void Stream::guard(VkResult result, const char* call) {
    if (result < VK_SUCCESS && !is_out_of_memory(result)) {
        lose(std::string(call) + " failed with " + describe(result));
    }
    check(result, call);
}

void Stream::lose(const std::string& cause) {
    if (!is_lost()) {
        loss_ = cause;
    }
    check_not_lost();
}

void Stream::check_not_lost() const {
    if (is_lost()) {
        throw Error(device_.adapter.name + " is lost: " + loss_ +
                    ". Arrays that are valid on the host can still be read, saved and moved to "
                    "another device; a new process can use this one again");
    }
}

void Stream::drain() {
    if (is_lost()) {
        device_.api.DeviceWaitIdle(device_.handle);
    } else {
        wait_idle();
    }
}

void Stream::wait_idle() {
    submit();
    wait(submitted_ticket_);
}

}  // namespace grilly::vulkan
