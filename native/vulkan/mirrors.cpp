#include "vulkan/mirrors.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace grilly::vulkan {
namespace {

// A result that equals the mark is only seen later, when its batch has finished.
constexpr int mark_byte = 0xA5;
constexpr uint32_t mark_word = 0xA5A5A5A5;

}  // namespace

uint64_t Mirrors::take() {
    const uint64_t turn = ++last_turn_;
    // The slot's last writer was launched well before the turn half a round ago. If it may still be
    // queued, what it writes could pass for the new result.
    const bool is_free =
        stream_.is_known_to_have_finished(slots_[(turn + (slots / 2)) % slots].ticket_when_taken);
    slots_[turn % slots] = {.ticket_when_taken = stream_.latest_ticket(), .is_marked = is_free};
    if (is_free) {
        std::memset(buffer_.mapped + offset_bytes(turn), mark_byte, slot_bytes);
    }
    return turn;
}

void Mirrors::read(uint64_t turn, uint64_t first_byte, std::span<std::byte> target) {
    const std::byte* slot = buffer_.mapped + offset_bytes(turn);
    const auto* words = reinterpret_cast<const volatile uint32_t*>(slot);
    const std::span wanted(words + (first_byte / 4),
                           words + ((first_byte + target.size() + 3) / 4));
    Arrival has_arrived;
    if (slots_[turn % slots].is_marked) {
        has_arrived = [wanted] {
            return std::ranges::none_of(wanted, [](uint32_t word) { return word == mark_word; });
        };
    }
    stream_.wait(stream_.latest_ticket(), has_arrived);
    waited_turn_ = last_turn_;
    std::atomic_thread_fence(std::memory_order_acquire);
    std::memcpy(target.data(), slot + first_byte, target.size());
}

}  // namespace grilly::vulkan
