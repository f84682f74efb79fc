#include "vulkan/allocator.h"

#include <algorithm>

#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

constexpr uint64_t mebibyte = 1 << 20;
constexpr uint64_t largest_small_bytes = mebibyte;
constexpr std::array<uint64_t, 2> block_bytes{4 * mebibyte, 64 * mebibyte};
// Under a tight limit blocks shrink, so that one pool cannot take it all.
constexpr uint64_t fewest_blocks = 16;
// Staging, the mirrors and the slots of checks count towards the driver's limit too.
constexpr uint64_t other_allocations = 8;

uint64_t aligned(uint64_t bytes) {
    constexpr uint64_t step = allocation_alignment_bytes;
    return (bytes + step - 1) / step * step;
}

}  // namespace

Allocator::Allocator(const Device& device, uint64_t limit_bytes)
    : limit_bytes(std::min(limit_bytes, device.adapter.limits.memory_bytes)),
      largest_bytes(device.adapter.limits.buffer_bytes / allocation_alignment_bytes *
                    allocation_alignment_bytes),
      device_(device) {}

Allocation* Allocator::allocate(uint64_t size_bytes) {
    Allocation wanted;
    wanted.size_bytes = aligned(std::max<uint64_t>(size_bytes, 1));
    const size_t pool = wanted.size_bytes <= largest_small_bytes ? 0 : 1;

    Allocation* allocation = nullptr;
    if (const auto fit = free_[pool].lower_bound(&wanted); fit != free_[pool].end()) {
        allocation = *fit;
        free_[pool].erase(fit);
    } else {
        allocation = add_block(wanted.size_bytes, pool);
    }
    split(allocation, wanted.size_bytes);
    allocation->free_ = false;
    allocated_bytes += allocation->size_bytes;
    peak_bytes = std::max(peak_bytes, allocated_bytes);
    return allocation;
}

void Allocator::free(Allocation* allocation) {
    allocated_bytes -= allocation->size_bytes;
    allocation->free_ = true;
    auto& unused = free_[allocation->pool_];
    if (allocation->next_ != nullptr && allocation->next_->free_) {
        unused.erase(allocation->next_);
        absorb_next(allocation);
    }
    if (allocation->previous_ != nullptr && allocation->previous_->free_) {
        allocation = allocation->previous_;
        unused.erase(allocation);
        absorb_next(allocation);
    }
    unused.insert(allocation);
}

void Allocator::trim() {
    blocks_.remove_if([&](const Block& block) {
        if (!block.first->free_ || block.first->next_ != nullptr) {
            return false;
        }
        reserved_bytes -= block.buffer->size_bytes;
        tier_bytes_[block.tier] -= block.buffer->size_bytes;
        free_[block.first->pool_].erase(block.first);
        delete block.first;
        return true;
    });
}

Allocator::Block Allocator::make_block(uint64_t size_bytes) const {
    const Adapter& adapter = device_.adapter;
    std::string cause = "no memory heap has room for it";
    for (size_t tier = 0; tier < adapter.array_heaps.size(); ++tier) {
        const VkMemoryHeap& heap = adapter.memory.memoryHeaps[adapter.array_heaps[tier]];
        if (tier_bytes_[tier] + size_bytes > heap.size) {
            continue;
        }
        try {
            return {
                .buffer = std::make_unique<Buffer>(device_, size_bytes, MemoryKind::device, tier),
                .tier = tier};
        } catch (const OutOfMemory& refusal) {
            cause = refusal.what();
        }
    }
    throw OutOfMemory(cause);
}

Allocation* Allocator::add_block(uint64_t size_bytes, size_t pool) {
    if (size_bytes > largest_bytes) {
        throw OutOfMemory("it exceeds the device's largest buffer");
    }
    const uint64_t room_bytes = limit_bytes - reserved_bytes;
    if (size_bytes > room_bytes) {
        throw OutOfMemory("the memory limit is reached");
    }
    if (blocks_.size() + other_allocations >= device_.adapter.limits.allocations) {
        throw OutOfMemory("the driver allows no more allocations");
    }
    const uint64_t usual_bytes =
        std::min({block_bytes[pool], aligned(limit_bytes / fewest_blocks), largest_bytes});
    Block block{};
    if (exact_ == 0 && size_bytes < usual_bytes && usual_bytes <= room_bytes) {
        try {
            block = make_block(usual_bytes);
        } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): less may still fit
        }
    }
    if (!block.buffer) {
        // Sizes past maxMemoryAllocationSize are tried too: NVIDIA reports 4 GiB and grants more.
        block = make_block(size_bytes);
    }
    size_bytes = block.buffer->size_bytes;
    auto* whole = new Allocation;
    whole->region = block.buffer->region;
    whole->size_bytes = size_bytes;
    whole->pool_ = pool;
    block.first = whole;
    tier_bytes_[block.tier] += size_bytes;
    blocks_.push_back(std::move(block));
    reserved_bytes += size_bytes;
    return whole;
}

void Allocator::split(Allocation* allocation, uint64_t size_bytes) {
    if (allocation->size_bytes == size_bytes) {
        return;
    }
    auto* rest = new Allocation(*allocation);
    rest->region = allocation->region.advanced(size_bytes);
    rest->size_bytes -= size_bytes;
    rest->previous_ = allocation;
    if (rest->next_ != nullptr) {
        rest->next_->previous_ = rest;
    }
    allocation->next_ = rest;
    allocation->size_bytes = size_bytes;
    free_[rest->pool_].insert(rest);
}

void Allocator::absorb_next(Allocation* allocation) {
    const Allocation* next = allocation->next_;
    allocation->size_bytes += next->size_bytes;
    allocation->next_ = next->next_;
    if (allocation->next_ != nullptr) {
        allocation->next_->previous_ = allocation;
    }
    delete next;
}

}  // namespace grilly::vulkan
