// Moves bytes between host memory and the device through a ring of mapped chunks, so that the
// host's copy of one chunk overlaps the device's copy of another.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "vulkan/stream.h"

namespace grilly::vulkan {

class Staging {
  public:
    Staging(const Device& device, Stream& stream) : device_(device), stream_(stream) {}

    // Returns once `source` has been read; the device's copy is queued. `target` must start on a
    // word, and the rest of its last word may be written.
    void upload(std::span<const std::byte> source, const Region& target);
    // Returns once `target` has been written.
    void download(const Region& source, std::span<std::byte> target);

  private:
    struct Chunk {
        std::unique_ptr<Buffer> buffer;
        uint64_t ticket = 0;  // the last batch that uses it
    };

    Chunk& chunk(uint64_t turn);

    const Device& device_;
    Stream& stream_;
    std::array<Chunk, 4> chunks_;
    uint64_t upload_turn_ = 0;
};

}  // namespace grilly::vulkan
