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

// `run_blocking` may throw or use the device after the copy, so a flush must be a part of that.
template <typename Copy>
void run_copy(uint64_t size_bytes, BlockingRunner run_blocking, const Copy& copy) {
    if (run_blocking == nullptr || size_bytes < smallest_blocking_bytes) {
        copy();
    } else {
        run_blocking(copy);
    }
}

// Nothing that is queued may touch the region's atoms.
void write_mapped(std::span<const std::byte> source, const Region& target,
                  BlockingRunner run_blocking) {
    const Buffer& buffer = *target.owner;
    run_copy(source.size(), run_blocking, [&] {
        // A flush writes whole atoms, and the cache may hold stale bytes of those at the ends.
        for (const uint64_t end : {target.offset_bytes, target.offset_bytes + source.size()}) {
            if (end % Buffer::atom_bytes != 0) {
                buffer.invalidate(end, 0);
            }
        }
        parallel_copy(source, buffer.mapped + target.offset_bytes);
        buffer.flush(target.offset_bytes, source.size());
    });
}

void read_mapped(const Region& source, std::span<std::byte> target, BlockingRunner run_blocking) {
    const Buffer& buffer = *source.owner;
    buffer.invalidate(source.offset_bytes, target.size());
    run_copy(target.size(), run_blocking, [&] {
        parallel_copy({buffer.mapped + source.offset_bytes, target.size()}, target.data());
    });
}

template <typename Copy>
void run_in_place(const Stream& stream, const char* name, uint64_t size_bytes, const Copy& copy) {
    const double start_seconds = stream.timer ? stream.timer->host_seconds() : 0;
    copy();
    if (stream.timer) {
        stream.timer->note_transfer(name, size_bytes, start_seconds);
    }
}

Access atoms_around(const Region& region, uint64_t size_bytes) {
    const uint64_t before_bytes = region.offset_bytes % Buffer::atom_bytes;
    const uint64_t atoms =
        (before_bytes + size_bytes + Buffer::atom_bytes - 1) / Buffer::atom_bytes;
    const uint64_t begin = region.address - before_bytes;
    return {.begin = begin, .end = begin + (atoms * Buffer::atom_bytes), .writes = true};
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
    // Queued work may still use this memory, even for an array that is gone. The host does not wait
    // for that: a staged copy takes its turn in the stream.
    if (target.owner->mapped != nullptr && source.size() > embedded_bytes &&
        !stream_.is_in_use(atoms_around(target, source.size()))) {
        return run_in_place(stream_, "upload", source.size(),
                            [&] { write_mapped(source, target, run_blocking); });
    }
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
        write_mapped(bytes, via.buffer->region, run_blocking);
        via.ticket = stream_.copy("upload", via.buffer->region,
                                  target.advanced(index * transfer.piece_bytes), bytes.size());
        stream_.submit();
    }
}

void Staging::download(const Region& source, std::span<std::byte> target,
                       BlockingRunner run_blocking) {
    if (source.owner->is_cached) {
        stream_.wait_idle();
        // Unless a signal's handler has queued more during the wait.
        if (!stream_.is_in_use(atoms_around(source, target.size()))) {
            return run_in_place(stream_, "download", target.size(),
                                [&] { read_mapped(source, target, run_blocking); });
        }
    }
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
        stream_.wait(via.ticket);
        read_mapped(via.buffer->region, transfer.piece(target, index), run_blocking);
    }
}

}  // namespace grilly::vulkan
