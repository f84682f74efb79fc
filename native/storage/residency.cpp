#include "storage/residency.h"

#include <chrono>

namespace grilly {
namespace {

// A program that evicts all the time spends at most about a tenth of it collecting garbage.
constexpr int pause_per_collection_time = 10;

std::string describe_bytes(uint64_t bytes) {
    return py::str("{:,.1f} MiB").format(static_cast<double>(bytes) / (1 << 20));
}

[[noreturn]] void refuse(Context& context, uint64_t size_bytes, const std::string& purpose,
                         const std::string& cause) {
    const vulkan::Adapter& adapter = context.gpu().device.adapter;
    const vulkan::Allocator& allocator = context.allocator();
    throw DoesNotFit("cannot allocate " + describe_bytes(size_bytes) + purpose + " on " +
                     adapter.name + ": " + describe_bytes(allocator.allocated_bytes) + " of " +
                     describe_bytes(allocator.limit_bytes) + " is in use, and " + cause);
}

// No eviction would help.
void check_fits_a_buffer(Context& context, uint64_t size_bytes) {
    if (size_bytes > context.allocator().largest_bytes) {
        const vulkan::Adapter& adapter = context.gpu().device.adapter;
        throw DoesNotFit(
            py::str("cannot allocate {} on {}: an array there can have at most {:,} bytes, the "
                    "driver's maxBufferSize. Split the array, or use device='cpu'")
                .format(describe_bytes(size_bytes), adapter.name, adapter.limits.buffer_bytes));
    }
}

void collect_garbage(bool even_if_recent) {
    using Clock = std::chrono::steady_clock;
    static Clock::time_point next_due;
    if (const Clock::time_point start = Clock::now(); even_if_recent || start >= next_due) {
        PyGC_Collect();
        next_due = Clock::now() + (Clock::now() - start) * pause_per_collection_time;
    }
}

// Evicts storages, those used longest ago first, until `is_enough` says so.
bool evict_until(Context& context, const std::function<bool()>& is_enough) {
    // A download lets other threads run, and they may drop arrays.
    Vector<std::weak_ptr<Storage>> candidates;
    candidates.reserve(context.resident.size());
    for (Storage* storage : context.resident) {
        candidates.push_back(storage->weak_from_this());
    }
    return std::ranges::any_of(candidates, [&](const std::weak_ptr<Storage>& candidate) {
        const StoragePointer storage = candidate.lock();
        if (!storage || !storage->can_evict()) {
            return false;
        }
        storage->evict();
        return is_enough();
    });
}

}  // namespace

vulkan::Allocation* allocate_on_device(Context& context, uint64_t size_bytes) {
    check_fits_a_buffer(context, size_bytes);
    Gpu& gpu = context.gpu();
    vulkan::Allocation* allocation = nullptr;
    std::string cause;
    const auto attempt = [&] {
        try {
            allocation = gpu.allocator.allocate(size_bytes);
        } catch (const vulkan::OutOfMemory& refusal) {
            cause = refusal.what();
        }
        return allocation != nullptr;
    };
    const auto attempt_trimming = [&] {
        if (!attempt()) {
            gpu.empty_cache();
        }
        return allocation != nullptr || attempt();
    };
    const auto attempt_collecting = [&](bool even_if_recent) {
        collect_garbage(even_if_recent);
        return attempt_trimming();
    };
    if (attempt_trimming() || attempt_collecting(false) || evict_until(context, attempt_trimming) ||
        attempt_collecting(true)) {
        return allocation;
    }
    if (const uint64_t most = gpu.device.adapter.limits.allocation_bytes; size_bytes > most) {
        cause += "; the driver promises no single allocation over " + describe_bytes(most);
    }
    refuse(context, size_bytes, "", cause);
}

void make_room_for_driver(Context& context, uint64_t size_bytes) {
    const vulkan::Allocator& allocator = context.allocator();
    const uint64_t before_bytes = allocator.reserved_bytes;
    const auto is_enough = [&] {
        context.gpu().empty_cache();
        return allocator.reserved_bytes + size_bytes <= before_bytes;
    };
    if (!is_enough()) {
        evict_until(context, is_enough);
    }
}

Resident::Resident(Context& context, std::span<const Needed> needed, uint64_t spare_bytes)
    : needed_(needed) {
    vulkan::Allocator& allocator = context.allocator();
    uint64_t total_bytes = spare_bytes;
    for (const Needed& one : needed) {
        check_fits_a_buffer(context, one.storage->size_bytes);
        total_bytes += one.storage->size_bytes;
    }
    if (total_bytes > allocator.limit_bytes) {
        refuse(context, total_bytes, " for the arrays of one operation", "they exceed the whole");
    }
    try {
        place(context, spare_bytes);
    } catch (const DoesNotFit&) {
        // Its own storages may be what keeps larger blocks from being given back.
        evict_until(context, [] { return false; });
        context.gpu().empty_cache();
        const vulkan::Allocator::ExactBlocks exact(allocator);
        place(context, spare_bytes);
    }
}

void Resident::pin(int change) const {
    for (const Needed& one : needed_) {
        one.storage->pins += change;
    }
}

void Resident::place(Context& context, uint64_t spare_bytes) const {
    pin(1);
    try {
        for (const Needed& one : needed_) {
            one.storage->device_side();
        }
        if (spare_bytes > 0) {
            context.allocator().free(allocate_on_device(context, spare_bytes));
        }
        for (const Needed& one : needed_) {
            if (one.contents && !one.shared) {
                one.storage->refresh_device();
            }
        }
    } catch (...) {
        pin(-1);
        throw;
    }
}

}  // namespace grilly
