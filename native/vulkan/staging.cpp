#include "vulkan/staging.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "vulkan/parallel_copy.h"

namespace grilly::vulkan {
namespace {

// Chunks grow with the transfers. The largest gives each copying thread a huge page.
constexpr uint64_t smallest_chunk_bytes = uint64_t{4} << 20;
constexpr uint64_t largest_chunk_bytes = uint64_t{16} << 20;
// Uploads up to this size ride in the command buffer and never wait for a chunk.
constexpr uint64_t embedded_bytes = uint64_t{32} << 10;
// Behind a compilation no chunk comes free, and the program would stop meeting new kernels.
constexpr uint64_t held_up_embedded_bytes = uint64_t{1} << 20;
// A shorter copy is not worth the embedder's releasing its locks.
constexpr uint64_t smallest_blocking_bytes = uint64_t{2} << 20;

void copy_on_host(std::span<const std::byte> source, std::byte* target,
                  BlockingRunner run_blocking) {
    if (run_blocking == nullptr || source.size() < smallest_blocking_bytes) {
        parallel_copy(source, target);
    } else {
        run_blocking([&] { parallel_copy(source, target); });
    }
}

}  // namespace

// Holds a ring for one transfer, and cuts that into pieces.
class Staging::Transfer {
  public:
    Transfer(Staging& staging, uint64_t size_bytes)
        : ring(staging.rings_in_use_ < staging.rings_.size() ? staging.rings_[staging.rings_in_use_]
                                                             : staging.rings_.emplace_back()),
          piece_bytes(std::clamp(std::bit_floor<uint64_t>(size_bytes / ring.chunks.size()),
                                 smallest_chunk_bytes, largest_chunk_bytes)),
          pieces((size_bytes + piece_bytes - 1) / piece_bytes),
          staging_(staging) {
        ++staging.rings_in_use_;
    }
    ~Transfer() { --staging_.rings_in_use_; }
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;

    template <typename Byte>
    [[nodiscard]] std::span<Byte> piece(std::span<Byte> whole, uint64_t index) const {
        const uint64_t begin = index * piece_bytes;
        return whole.subspan(begin, std::min<uint64_t>(piece_bytes, whole.size() - begin));
    }

    // With room for a piece.
    Chunk& chunk(uint64_t turn) {
        Chunk& chosen = ring.chunks[turn % ring.chunks.size()];
        if (chosen.buffer && chosen.buffer->size_bytes < piece_bytes) {
            staging_.stream_.wait(chosen.ticket);
            chosen.buffer.reset();
        }
        if (!chosen.buffer) {
            chosen.buffer =
                std::make_unique<Buffer>(staging_.device_, piece_bytes, MemoryKind::staging);
        }
        return chosen;
    }

    Ring& ring;
    const uint64_t piece_bytes;
    const uint64_t pieces;

  private:
    Staging& staging_;
};

void Staging::upload(std::span<const std::byte> source, const Region& target,
                     BlockingRunner run_blocking) {
    if (source.size() <= (stream_.is_held_up() ? held_up_embedded_bytes : embedded_bytes)) {
        std::vector<std::byte> padded((source.size() + 3) / 4 * 4);
        parallel_copy(source, padded.data());
        for (uint64_t first = 0; first < padded.size(); first += embedded_bytes) {
            const uint64_t count = std::min<uint64_t>(embedded_bytes, padded.size() - first);
            stream_.write(target.advanced(first), std::span(padded).subspan(first, count));
        }
        return;
    }
    Transfer transfer(*this, source.size());
    for (uint64_t index = 0; index < transfer.pieces; ++index) {
        const auto bytes = transfer.piece(source, index);
        Chunk& via = transfer.chunk(transfer.ring.upload_turn++);
        // A queued copy may still use this chunk, so the host must not write to it before then.
        stream_.wait(via.ticket);
        copy_on_host(bytes, via.buffer->mapped, run_blocking);
        via.buffer->flush(bytes.size());
        via.ticket = stream_.copy("upload", via.buffer->region,
                                  target.advanced(index * transfer.piece_bytes), bytes.size());
        stream_.submit();
    }
}

void Staging::download(const Region& source, std::span<std::byte> target,
                       BlockingRunner run_blocking) {
    Transfer transfer(*this, target.size());
    uint64_t requested = 0;
    for (uint64_t index = 0; index < transfer.pieces; ++index) {
        const uint64_t ahead =
            std::min<uint64_t>(transfer.pieces, index + transfer.ring.chunks.size());
        for (; requested < ahead; ++requested) {
            Chunk& via = transfer.chunk(requested);
            via.ticket = stream_.copy("download", source.advanced(requested * transfer.piece_bytes),
                                      via.buffer->region, transfer.piece(target, requested).size());
            stream_.submit();
        }
        const Chunk& via = transfer.chunk(index);
        const auto bytes = transfer.piece(target, index);
        stream_.wait(via.ticket);
        via.buffer->invalidate(bytes.size());
        copy_on_host({via.buffer->mapped, bytes.size()}, bytes.data(), run_blocking);
    }
}

}  // namespace grilly::vulkan
