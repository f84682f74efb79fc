// Encodes commands into batches, and submits each when it is due.
//
// A call that adds a command never blocks, and throws only before it has added it. A batch that the
// driver refuses for want of memory is kept, and offered again.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>

#include "vulkan/parameter_pages.h"
#include "vulkan/sequence.h"
#include "vulkan/timeline.h"
#include "vulkan/timer.h"

namespace grilly::vulkan {

// A batch goes out when it is full: by its commands, or by this share of the most time that it may
// take. Only a long command or a replay uses the rest of that.
inline constexpr uint64_t full_commands = 256;
inline constexpr double full_share = 0.125;

struct Meters {
    uint64_t dispatches = 0;
    uint64_t submissions = 0;
    uint64_t barriers = 0;
    // While there is one, commands run one at a time. Change it only when the stream is idle.
    std::unique_ptr<Timer> timer;
};

// What a command takes of a batch.
struct Room {
    uint64_t parameter_bytes = 0;
    double seconds = 0;  // estimated
};

class Batches {
  public:
    Batches(const Device& device, Timeline& timeline, const Rates& rates, Meters& meters,
            BlockingRunner run_blocking);

    [[nodiscard]] bool has_room(const Room& room) const {
        return encoder_.buffer != VK_NULL_HANDLE && has_time(room.seconds) &&
               (fit_push_constants(device_, room.parameter_bytes) ||
                pages_.has_room(room.parameter_bytes));
    }
    // Takes one step toward that. It may block, and a signal's handler may then add commands, so
    // ask again.
    void make_room(const Room& room);
    // Takes every step, unless one would block.
    bool try_to_make_room(const Room& room);

    // Each of these needs room, and takes the next ticket.
    void dispatch(const Pipeline& pipeline, std::span<const std::byte> parameters,
                  const Piece& piece, std::span<const Access> accesses, double seconds);
    void write(const Region& target, std::span<const std::byte> bytes);
    void copy(const std::string& name, const Region& source, const Region& target,
              uint64_t size_bytes);
    void run(const std::shared_ptr<const Sequence>& sequence);
    void skip() { ++latest_ticket_; }

    // While they are held together, a batch goes out only when it has no more room.
    void hold_together(bool held) { held_together_ = held; }
    // Whether a command that touches this range may be unfinished. Only for unified memory.
    bool is_in_use(const Access& range);

    void submit();
    // A refusal is left for the next call to meet.
    void try_to_submit();
    void wait(uint64_t ticket, const Arrival& has_arrived = {});

    [[nodiscard]] uint64_t latest_ticket() const { return latest_ticket_; }

  private:
    struct Batch {
        explicit Batch(const Device& device) : commands(device, VK_COMMAND_BUFFER_LEVEL_PRIMARY) {}

        Commands commands;
        std::vector<std::shared_ptr<const Sequence>> sequences;  // that it runs
        std::vector<Access> accesses;                            // only for unified memory
        uint64_t ticket = 0;                                     // when it was last submitted
    };

    [[nodiscard]] bool has_time(double seconds) const {
        return recorded_seconds_ + seconds <= rates_.longest_batch_seconds ||
               latest_ticket_ == timeline_.submitted();
    }
    // Takes a step toward room, or returns the ticket that must finish first.
    std::optional<uint64_t> step_toward(const Room& room);
    Batch& next_batch() { return slots_[next_slot_]; }
    void open_next_buffer();
    // Does that while the host would only wait, which shortens the next round trip.
    void open_ahead();
    void begin_command(const std::string& name, std::span<const Access> accesses, double seconds,
                       uint64_t copied_bytes = 0);
    void note_accesses(std::span<const Access> accesses);
    void end_command();
    bool is_due();
    void submit_if_due(bool at_once);

    const Device& device_;
    Timeline& timeline_;
    const Rates& rates_;
    Meters& meters_;
    BlockingRunner run_blocking_;
    uint64_t worthwhile_commands_;
    // Used in turn. Waiting for a free one keeps the host from running arbitrarily far ahead.
    std::deque<Batch> slots_;
    size_t next_slot_ = 0;
    uint64_t latest_ticket_ = 0;
    std::chrono::steady_clock::time_point last_submission_;

    VkCommandBuffer opened_ = VK_NULL_HANDLE;  // begun, but not yet needed
    Encoder encoder_;
    VkCommandBuffer unsent_ = VK_NULL_HANDLE;  // ended, but not yet accepted by the queue
    ParameterPages pages_;
    uint64_t recorded_bytes_ = 0;
    double recorded_seconds_ = 0;
    bool page_is_new_ = false;  // so the next command waits for its copy
    bool held_together_ = false;
};

}  // namespace grilly::vulkan
