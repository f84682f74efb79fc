// The device memory of a recording's temporaries.
//
// A replay writes to the same addresses as the first run, so while the recording lives, memory that
// it has used can go to another of its temporaries but to nothing else.
#pragma once

#include <map>

#include "storage/residency.h"

namespace grilly {

class Workspace {
  public:
    explicit Workspace(Context& context) : context_(context) {}

    vulkan::Allocation* allocate(uint64_t size_bytes) {
        // A spare is not split, so a much larger one would be wasted on this.
        const auto fit = spare_.lower_bound(size_bytes);
        const uint64_t largest_bytes = (2 * size_bytes) + vulkan::allocation_alignment_bytes;
        if (!open || fit == spare_.end() || fit->first > largest_bytes) {
            return allocate_on_device(context_, size_bytes);
        }
        return spare_.extract(fit).mapped();
    }

    void release(vulkan::Allocation* allocation) {
        if (abandoned_) {
            context_.allocator().free(allocation);
        } else {
            spare_.emplace(allocation->size_bytes, allocation);
        }
    }

    // Call when nothing will be replayed any more.
    void abandon() {
        open = false;
        abandoned_ = true;
        for (const auto& [size_bytes, allocation] : std::exchange(spare_, {})) {
            context_.allocator().free(allocation);
        }
    }

    [[nodiscard]] bool is_abandoned() const { return abandoned_; }

    bool open = true;  // the first run has not ended

  private:
    Context& context_;
    std::multimap<uint64_t, vulkan::Allocation*> spare_;
    bool abandoned_ = false;
};

}  // namespace grilly
