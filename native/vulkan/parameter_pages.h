// Carries parameters that are too many for the push constants.
//
// A page of mapped memory is copied to the device whole, before the first launch that uses it. That
// copy runs only once its batch is submitted, so later launches of the batch go on filling the
// page, and cost no command and no barrier.
#pragma once

#include <array>
#include <span>

#include "vulkan/encoder.h"

namespace grilly::vulkan {

class ParameterPages {
  public:
    static constexpr uint64_t page_bytes = uint64_t{64} << 10;

    explicit ParameterPages(const Device& device)
        : mapped_(device, pages * page_bytes, MemoryKind::coherent),
          local_(device, pages * page_bytes, MemoryKind::device) {}

    [[nodiscard]] bool has_room(uint64_t size_bytes) const {
        return used_bytes_ + size_bytes <= page_bytes;
    }
    // The next page is free once this has finished.
    [[nodiscard]] uint64_t next_page_ticket() const { return tickets_[(page_ + 1) % pages]; }
    // Encodes the next page's copy, which needs a barrier after it.
    void turn_page(const Encoder& encoder);
    // Returns the address at which the launch with this ticket finds the bytes.
    uint64_t add(std::span<const std::byte> bytes, uint64_t ticket);
    // Call when the batch ends.
    void close_page() { used_bytes_ = page_bytes; }

  private:
    static constexpr uint64_t pages = 8;

    Buffer mapped_;
    Buffer local_;
    std::array<uint64_t, pages> tickets_{};
    uint64_t page_ = 0;
    uint64_t used_bytes_ = page_bytes;
};

}  // namespace grilly::vulkan
