// Mapped slots to which a kernel writes a small result a second time, so that reading it on the
// host needs no copy. Slots are reused in turn.
//
// A slot is filled with a mark beforehand. The host then sees the result arrive, which is sooner
// than it hears that the batch has finished. So a kernel must write each word of a slot only once.
#pragma once

#include <array>
#include <span>

#include "vulkan/stream.h"

namespace grilly::vulkan {

class Mirrors {
  public:
    static constexpr uint64_t slot_bytes = 16;
    // Well under half a round, or `take` could not tell that a slot's last writer has finished.
    static constexpr size_t most_in_launch = 64;

    Mirrors(const Device& device, Stream& stream)
        : buffer_(device, slots * slot_bytes, MemoryKind::coherent), stream_(stream) {}

    // Returns the next turn, which is never zero.
    uint64_t take();
    [[nodiscard]] bool holds(uint64_t turn) const { return turn > 0 && last_turn_ - turn < slots; }
    // Whether the host has waited since this turn's launch, and so need hardly wait again.
    [[nodiscard]] bool is_at_hand(uint64_t turn) const {
        return holds(turn) && turn <= waited_turn_;
    }
    [[nodiscard]] uint64_t address(uint64_t turn) const {
        return buffer_.region.address + offset_bytes(turn);
    }
    // Waits for the kernel, which must have been launched.
    void read(uint64_t turn, uint64_t first_byte, std::span<std::byte> target);

  private:
    static constexpr uint64_t slots = 256;

    struct Slot {
        uint64_t ticket_when_taken = 0;
        bool is_marked = false;
    };

    static uint64_t offset_bytes(uint64_t turn) { return turn % slots * slot_bytes; }

    Buffer buffer_;
    Stream& stream_;
    std::array<Slot, slots> slots_;
    uint64_t last_turn_ = 0;
    uint64_t waited_turn_ = 0;
};

}  // namespace grilly::vulkan
