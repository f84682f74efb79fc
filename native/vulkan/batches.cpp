#include "vulkan/batches.h"

#include <algorithm>
#include <array>
#include <utility>

#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

// A batch goes out when it is full, which keeps it short for a desktop watchdog, or when it is
// worth a submission and the device is about to run dry.
constexpr uint64_t full_commands = 256;
constexpr uint64_t full_batches_held_together = 4;
constexpr uint64_t most_worthwhile_commands = 64;
// After a wait the device is idle, and another wait often follows soon. So batches start short.
constexpr uint64_t fewest_worthwhile_commands = 8;
constexpr uint64_t worthwhile_bytes = uint64_t{32} << 20;
constexpr size_t batches_to_keep_queued = 2;
// When the host is the slower of the two, a submission for every launch would slow it further.
constexpr std::chrono::microseconds shortest_pause{150};

constexpr size_t batch_slots = 16;

// The most bytes that a batch touches. Vulkan tells nothing of speed, so memory stands for it.
uint64_t full_bytes_of(const Adapter& adapter) {
    constexpr uint64_t least = uint64_t{128} << 20;
    constexpr uint64_t most = uint64_t{4} << 30;
    return adapter.kind == "integrated" ? least
                                        : std::clamp(adapter.limits.memory_bytes / 16, least, most);
}

void run_directly(const std::function<void()>& call) { call(); }

}  // namespace

Batches::Batches(const Device& device, Timeline& timeline, Meters& meters,
                 BlockingRunner run_blocking)
    : device_(device),
      timeline_(timeline),
      meters_(meters),
      run_blocking_(run_blocking),
      full_bytes_(full_bytes_of(device.adapter)),
      worthwhile_commands_(most_worthwhile_commands),
      encoder_(device),
      pages_(device) {
    while (slots_.size() < batch_slots) {
        slots_.emplace_back(device);
    }
}

void Batches::make_room(uint64_t parameter_bytes) {
    if (unsent_ != VK_NULL_HANDLE) {
        return submit();
    }
    const bool is_open = encoder_.buffer != VK_NULL_HANDLE;
    const uint64_t in_the_way = is_open ? pages_.next_page_ticket() : next_batch().ticket;
    if (in_the_way > timeline_.finished()) {
        return wait(in_the_way);
    }
    if (!is_open) {
        if (opened_ == VK_NULL_HANDLE) {
            open_next_buffer();
        }
        const uint64_t submitted = timeline_.submitted();
        const bool is_idle = timeline_.finished() == submitted || timeline_.poll() == submitted;
        encoder_.start(std::exchange(opened_, VK_NULL_HANDLE), is_idle);
        recorded_bytes_ = 0;
    } else if (!has_room(parameter_bytes)) {
        pages_.turn_page(encoder_);
        page_is_new_ = true;
    }
}

void Batches::open_next_buffer() {
    Batch& batch = next_batch();
    timeline_.guard(device_.api.ResetCommandPool(device_.handle, batch.commands.pool, 0),
                    "vkResetCommandPool");
    batch.sequences.clear();
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    timeline_.guard(device_.api.BeginCommandBuffer(batch.commands.buffer, &info),
                    "vkBeginCommandBuffer");
    opened_ = batch.commands.buffer;
}

void Batches::open_ahead() {
    if (next_batch().ticket <= timeline_.finished() && opened_ == VK_NULL_HANDLE &&
        encoder_.buffer == VK_NULL_HANDLE && unsent_ == VK_NULL_HANDLE) {
        try {
            open_next_buffer();
        } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): the next batch tries again
        }
    }
}

void Batches::dispatch(const Pipeline& pipeline, std::span<const std::byte> parameters,
                       const Grid& grid, std::span<const Access> accesses) {
    begin_command(pipeline.name, accesses);
    uint64_t address = 0;
    if (needs_page(parameters.size())) {
        address = pages_.add(parameters, latest_ticket_ + 1);
        parameters = std::as_bytes(std::span(&address, 1));
    }
    encoder_.dispatch(pipeline.handle, parameters, grid);
    end_command();
    submit_if_due(is_long_running(pipeline.name));
}

void Batches::write(const Region& target, std::span<const std::byte> bytes) {
    begin_command("upload", std::array{access_to(target, bytes.size(), true)});
    device_.api.CmdUpdateBuffer(encoder_.buffer, target.buffer, target.offset_bytes, bytes.size(),
                                bytes.data());
    end_command();
    submit_if_due(false);
}

void Batches::copy(const std::string& name, const Region& source, const Region& target,
                   uint64_t size_bytes) {
    const std::array accesses{access_to(source, size_bytes, false),
                              access_to(target, size_bytes, true)};
    begin_command(name, accesses, size_bytes);
    encoder_.copy(source, target, size_bytes);
    end_command();
}

void Batches::run(const std::shared_ptr<const Sequence>& sequence) {
    constexpr std::array everything{Access{.begin = 0, .end = UINT64_MAX, .writes = true}};
    next_batch().sequences.push_back(sequence);
    meters_.barriers += sequence->barriers + (encoder_.admit(everything) ? 1 : 0);
    encoder_.execute(sequence->commands.buffer);
    ++latest_ticket_;
    try_to_submit();
}

void Batches::begin_command(const std::string& name, std::span<const Access> accesses,
                            uint64_t copied_bytes) {
    const bool must_wait = std::exchange(page_is_new_, false) || meters_.timer;
    meters_.barriers += encoder_.admit(accesses, must_wait) ? 1 : 0;
    const uint64_t bytes = extent_bytes(accesses);
    recorded_bytes_ += bytes;
    if (meters_.timer) {
        meters_.timer->start(encoder_.buffer, name, copied_bytes > 0 ? copied_bytes : bytes);
    }
}

void Batches::end_command() {
    if (meters_.timer) {
        meters_.timer->stop(encoder_.buffer);
    }
    ++latest_ticket_;
}

bool Batches::fits_one_batch(uint64_t touched_bytes) const {
    return touched_bytes < full_bytes_ * full_batches_held_together;
}

bool Batches::is_due() {
    if (held_together_) {
        return !fits_one_batch(recorded_bytes_);
    }
    const bool full = encoder_.command_count >= full_commands || recorded_bytes_ >= full_bytes_;
    const bool worthwhile =
        encoder_.command_count % worthwhile_commands_ == 0 || recorded_bytes_ >= worthwhile_bytes;
    const Batch& earlier =
        slots_[(next_slot_ + batch_slots - batches_to_keep_queued) % batch_slots];
    return full ||
           (worthwhile && std::chrono::steady_clock::now() - last_submission_ >= shortest_pause &&
            earlier.ticket <= timeline_.poll());
}

void Batches::submit_if_due(bool at_once) {
    try {
        if (at_once || is_due()) {
            submit();
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next call meets it again
    }
}

void Batches::try_to_submit() { submit_if_due(true); }

void Batches::submit() {
    timeline_.check_not_lost();
    if (latest_ticket_ == timeline_.submitted()) {
        return;
    }
    if (encoder_.buffer != VK_NULL_HANDLE) {
        encoder_.barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
        pages_.close_page();
        unsent_ = std::exchange(encoder_.buffer, VK_NULL_HANDLE);
        if (const VkResult result = device_.api.EndCommandBuffer(unsent_); result < VK_SUCCESS) {
            timeline_.lose("vkEndCommandBuffer failed with " + describe(result));
        }
    }
    timeline_.submit(unsent_, latest_ticket_);
    unsent_ = VK_NULL_HANDLE;
    next_batch().ticket = latest_ticket_;
    next_slot_ = (next_slot_ + 1) % batch_slots;
    last_submission_ = std::chrono::steady_clock::now();
    worthwhile_commands_ = std::min(2 * worthwhile_commands_, most_worthwhile_commands);
    ++meters_.submissions;
    if (meters_.timer) {
        meters_.timer->note_submission();
    }
}

void Batches::wait(uint64_t ticket, const Arrival& has_arrived) {
    timeline_.check_not_lost();
    if (ticket > timeline_.submitted()) {
        submit();
    }
    open_ahead();
    worthwhile_commands_ = fewest_worthwhile_commands;
    if (ticket <= timeline_.finished()) {
        return;
    }
    const double start_seconds = meters_.timer ? meters_.timer->host_seconds() : 0;
    timeline_.wait(ticket, held_together_ ? run_directly : run_blocking_, has_arrived);
    if (meters_.timer) {
        meters_.timer->note_wait(start_seconds);
    }
}

}  // namespace grilly::vulkan
