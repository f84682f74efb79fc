// A caching allocator: best fit over large device-local blocks.
//
// It is stream-ordered. A freed range can be handed out at once, while queued work still uses it,
// because the stream orders any two commands whose addresses conflict.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <set>

#include "vulkan/buffer.h"

namespace grilly::vulkan {

// Allocations start and end on this boundary. Kernels rely on it: an aligned load of four
// elements that holds one element of an array never leaves that array's allocation.
inline constexpr uint64_t allocation_alignment_bytes = 256;

struct Allocation {
    Region region;
    uint64_t size_bytes = 0;

  private:
    friend class Allocator;
    bool free_ = true;
    size_t pool_ = 0;
    Allocation* previous_ = nullptr;  // neighbours in the block
    Allocation* next_ = nullptr;
};

class Allocator {
  public:
    Allocator(const Device& device, uint64_t limit_bytes);

    // Throws OutOfMemory if neither the cache nor the driver has room.
    Allocation* allocate(uint64_t size_bytes);
    void free(Allocation* allocation);
    // Returns unused blocks to the driver. The device must be idle.
    void trim();

    // While one lives, a new block is no larger than what was asked for.
    class ExactBlocks {
      public:
        explicit ExactBlocks(Allocator& allocator) : count_(allocator.exact_) { ++count_; }
        ~ExactBlocks() { --count_; }
        ExactBlocks(const ExactBlocks&) = delete;
        ExactBlocks& operator=(const ExactBlocks&) = delete;

      private:
        int& count_;
    };

    uint64_t limit_bytes;
    const uint64_t largest_bytes;  // that one allocation can have
    uint64_t allocated_bytes = 0;
    uint64_t peak_bytes = 0;
    uint64_t reserved_bytes = 0;

  private:
    struct SmallestFirst {
        bool operator()(const Allocation* left, const Allocation* right) const {
            return std::pair(left->size_bytes, left->region.address) <
                   std::pair(right->size_bytes, right->region.address);
        }
    };
    struct Block {
        std::unique_ptr<Buffer> buffer;
        Allocation* first;
        size_t tier;  // which of the adapter's `array_heaps` holds it
    };

    // In the best heap that has room.
    [[nodiscard]] Block make_block(uint64_t size_bytes) const;
    Allocation* add_block(uint64_t size_bytes, size_t pool);
    void split(Allocation* allocation, uint64_t size_bytes);
    static void absorb_next(Allocation* allocation);

    const Device& device_;
    int exact_ = 0;
    std::list<Block> blocks_;
    std::array<uint64_t, VK_MAX_MEMORY_HEAPS> tier_bytes_{};  // reserved
    // Small arrays have blocks of their own, so that none of them pins a large block.
    std::array<std::set<Allocation*, SmallestFirst>, 2> free_;
};

}  // namespace grilly::vulkan
