// Finds device memory, by moving idle storages to their host side when there is none.
#pragma once

#include <span>

#include "storage/storage.h"
#include "vulkan/error.h"

namespace grilly {

// Device memory ran out before anything was launched, so smaller launches may yet succeed.
struct DoesNotFit : vulkan::OutOfMemory {
    using OutOfMemory::OutOfMemory;
};

// If there is no room it trims the cache, collects garbage, and then evicts the storages that were
// used longest ago. Throws DoesNotFit when nothing is left to evict.
vulkan::Allocation* allocate_on_device(Context& context, uint64_t size_bytes);

// Gives the driver about this much memory back, for its own use.
void make_room_for_driver(Context& context, uint64_t size_bytes);

// A storage that a launch touches.
struct Needed {
    StoragePointer storage;
    bool contents;        // not only its memory
    bool shared = false;  // so a `Loan` brings the contents
};

// Has the storages of one launch on the device together, and keeps them there while it lives.
class Resident {
  public:
    // Each storage is listed once. `spare_bytes` more can then be allocated. Throws DoesNotFit.
    Resident(Context& context, std::span<const Needed> needed, uint64_t spare_bytes);
    ~Resident() { pin(-1); }
    Resident(const Resident&) = delete;
    Resident& operator=(const Resident&) = delete;

  private:
    void pin(int change) const;
    void place(Context& context, uint64_t spare_bytes) const;

    std::span<const Needed> needed_;
};

}  // namespace grilly
