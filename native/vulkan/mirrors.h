// Mapped slots to which a kernel writes a small result a second time, so that reading it on the
// host needs no copy. Slots are reused in turn.
#pragma once

#include "vulkan/buffer.h"

namespace grilly::vulkan {

class Mirrors {
  public:
    static constexpr uint64_t slot_bytes = 16;

    explicit Mirrors(const Device& device)
        : buffer_(device, slots * slot_bytes, MemoryKind::coherent) {}

    // Returns the next turn, which is never zero.
    uint64_t take() { return ++last_turn_; }
    [[nodiscard]] bool holds(uint64_t turn) const { return turn > 0 && last_turn_ - turn < slots; }
    [[nodiscard]] uint64_t address(uint64_t turn) const {
        return buffer_.region.address + offset_bytes(turn);
    }
    // The kernel must have finished.
    [[nodiscard]] const std::byte* contents(uint64_t turn) const {
        return buffer_.mapped + offset_bytes(turn);
    }

  private:
    static constexpr uint64_t slots = 256;

    static uint64_t offset_bytes(uint64_t turn) { return turn % slots * slot_bytes; }

    Buffer buffer_;
    uint64_t last_turn_ = 0;
};

}  // namespace grilly::vulkan
