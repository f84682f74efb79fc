#include "vulkan/batches.h"

#include <algorithm>
#include <array>
#include <utility>

#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

// A batch goes out before it is full if it is worth a submission and the device is about to run
// dry.
constexpr uint64_t most_worthwhile_commands = 64;
// After a wait the device is idle, and another wait often follows soon. So batches start short.
constexpr uint64_t fewest_worthwhile_commands = 8;
constexpr uint64_t worthwhile_bytes = uint64_t{32} << 20;
constexpr size_t batches_to_keep_queued = 2;
// When the host is the slower of the two, a submission for every launch would slow it further.
constexpr std::chrono::microseconds shortest_pause{150};

constexpr size_t batch_slots = 16;

}  // namespace

Batches::Batches(const Device& device, Timeline& timeline, const Rates& rates, Meters& meters,
                 BlockingRunner run_blocking)
    : device_(device),
      timeline_(timeline),
      rates_(rates),
      meters_(meters),
      run_blocking_(run_blocking),
      worthwhile_commands_(most_worthwhile_commands),
      encoder_(device),
      pages_(device) {
    while (slots_.size() < batch_slots) {
        slots_.emplace_back(device);
    }
}

std::optional<uint64_t> Batches::step_toward(const Room& room) {
    const bool is_open = encoder_.buffer != VK_NULL_HANDLE;
    if (unsent_ != VK_NULL_HANDLE || (is_open && !has_time(room.seconds))) {
        submit();
        return std::nullopt;
    }
    const uint64_t in_the_way = is_open ? pages_.next_page_ticket() : next_batch().ticket;
    if (in_the_way > timeline_.finished()) {
        return in_the_way;
    }
    if (!is_open) {
        if (opened_ == VK_NULL_HANDLE) {
            open_next_buffer();
        }
        const uint64_t submitted = timeline_.submitted();
        const bool is_idle = timeline_.finished() == submitted || timeline_.poll() == submitted;
        encoder_.start(std::exchange(opened_, VK_NULL_HANDLE), is_idle);
        recorded_bytes_ = 0;
        recorded_seconds_ = 0;
    } else if (!has_room(room)) {
        pages_.turn_page(encoder_);
        page_is_new_ = true;
    }
    return std::nullopt;
}

void Batches::make_room(const Room& room) {
    if (const std::optional<uint64_t> in_the_way = step_toward(room)) {
        wait(*in_the_way);
    }
}

bool Batches::try_to_make_room(const Room& room) {
    try {
        while (!has_room(room)) {
            const std::optional<uint64_t> in_the_way = step_toward(room);
            if (in_the_way && *in_the_way > timeline_.poll()) {
                return false;
            }
        }
    } catch (const Error&) {
        return false;  // the next call meets it again
    }
    return true;
}

void Batches::open_next_buffer() {
    Batch& batch = next_batch();
    timeline_.guard(device_.api.ResetCommandPool(device_.handle, batch.commands.pool, 0),
                    "vkResetCommandPool");
    batch.sequences.clear();
    batch.accesses.clear();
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
                       const Piece& piece, std::span<const Access> accesses, double seconds) {
    begin_command(pipeline.name, accesses, seconds);
    uint64_t address = 0;
    if (!fit_push_constants(device_, parameters.size())) {
        address = pages_.add(parameters, latest_ticket_ + 1);
        parameters = std::as_bytes(std::span(&address, 1));
    }
    encoder_.dispatch(pipeline.handle, parameters, piece);
    end_command();
    submit_if_due(false);
}

void Batches::write(const Region& target, std::span<const std::byte> bytes) {
    begin_command("upload", std::array{access_to(target, bytes.size(), true)}, 0);
    device_.api.CmdUpdateBuffer(encoder_.buffer, target.buffer, target.offset_bytes, bytes.size(),
                                bytes.data());
    end_command();
    submit_if_due(false);
}

void Batches::copy(const std::string& name, const Region& source, const Region& target,
                   uint64_t size_bytes) {
    const std::array accesses{access_to(source, size_bytes, false),
                              access_to(target, size_bytes, true)};
    begin_command(name, accesses, rates_.seconds_to_copy(size_bytes), size_bytes);
    encoder_.copy(source, target, size_bytes);
    end_command();
}

void Batches::run(const std::shared_ptr<const Sequence>& sequence) {
    constexpr std::array everything{Access{.begin = 0, .end = UINT64_MAX, .writes = true}};
    next_batch().sequences.push_back(sequence);
    note_accesses(everything);
    recorded_seconds_ += sequence->seconds;
    meters_.barriers += sequence->barriers + (encoder_.admit(everything) ? 1 : 0);
    encoder_.execute(sequence->commands.buffer);
    ++latest_ticket_;
    try_to_submit();
}

void Batches::note_accesses(std::span<const Access> accesses) {
    if (device_.adapter.capabilities.unified_memory) {
        std::vector<Access>& all = next_batch().accesses;
        all.insert(all.end(), accesses.begin(), accesses.end());
    }
}

void Batches::begin_command(const std::string& name, std::span<const Access> accesses,
                            double seconds, uint64_t copied_bytes) {
    note_accesses(accesses);
    const bool must_wait = std::exchange(page_is_new_, false) || meters_.timer;
    meters_.barriers += encoder_.admit(accesses, must_wait) ? 1 : 0;
    const uint64_t bytes = extent_bytes(accesses);
    recorded_bytes_ += bytes;
    recorded_seconds_ += seconds;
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

bool Batches::is_in_use(const Access& range) {
    timeline_.check_not_lost();
    const bool is_idle = timeline_.finished() == timeline_.submitted();
    const uint64_t finished = is_idle ? timeline_.finished() : timeline_.poll();
    const Batch* unsubmitted = latest_ticket_ > timeline_.submitted() ? &next_batch() : nullptr;
    return std::ranges::any_of(slots_, [&](const Batch& batch) {
        return (batch.ticket > finished || &batch == unsubmitted) &&
               std::ranges::any_of(batch.accesses,
                                   [&](const Access& access) { return access.overlaps(range); });
    });
}

bool Batches::is_due() {
    if (held_together_) {
        return false;
    }
    const bool full = encoder_.command_count >= full_commands ||
                      recorded_seconds_ >= full_share * rates_.longest_batch_seconds;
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
    timeline_.wait(ticket, run_blocking_, has_arrived);
    if (meters_.timer) {
        meters_.timer->note_wait(start_seconds);
    }
}

}  // namespace grilly::vulkan
