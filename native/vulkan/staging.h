// Moves bytes between host memory and the device. Where memory is unified the host copies them in
// place. Otherwise they go through a ring of mapped chunks, so that the host's copy of one chunk
// overlaps the device's copy of another.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <span>

#include "vulkan/stream.h"

namespace grilly::vulkan {

class Staging {
  public:
    Staging(const Device& device, Stream& stream) : device_(device), stream_(stream) {}

    // The host's longer copies go through `run_blocking`, if there is one.

    // Returns once `source` has been read; the device's copy may be queued. `target` must start on
    // a word, and the rest of its last word may be written.
    void upload(std::span<const std::byte> source, const Region& target,
                BlockingRunner run_blocking = nullptr);
    // Returns once `target` has been written.
    void download(const Region& source, std::span<std::byte> target, BlockingRunner run_blocking);

  private:
    struct Chunk {
        std::unique_ptr<Buffer> buffer;
        uint64_t ticket = 0;  // the last batch that uses it
    };
    struct Ring {
        std::array<Chunk, 4> chunks;
        uint64_t upload_turn = 0;
    };
    class Transfer;

    const Device& device_;
    Stream& stream_;
    // A signal handler can start a transfer while another is blocked, and gets a ring of its own.
    std::deque<Ring> rings_;
    size_t rings_in_use_ = 0;
};

}  // namespace grilly::vulkan
