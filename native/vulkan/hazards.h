// Remembers the bytes touched since the last barrier, to tell when the next one is due.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace grilly::vulkan {

// A half-open range of device addresses that a command touches.
struct Access {
    bool operator==(const Access&) const = default;
    [[nodiscard]] bool overlaps(const Access& other) const {
        return begin < other.end && other.begin < end;
    }

    uint64_t begin;
    uint64_t end;
    bool writes;
};

inline uint64_t extent_bytes(std::span<const Access> accesses) {
    uint64_t bytes = 0;
    for (const Access& access : accesses) {
        bytes += access.end - access.begin;
    }
    return bytes;
}

class Hazards {
  public:
    // Notes a command's accesses. Returns whether a barrier must come before the command.
    bool admit(std::span<const Access> accesses, bool always_due) {
        const bool due =
            always_due || earlier_.size() > most_tracked ||
            std::ranges::any_of(accesses, [&](const Access& access) { return conflicts(access); });
        if (due) {
            earlier_.assign(accesses.begin(), accesses.end());
            return true;
        }
        // Launches that read the same arrays would otherwise soon fill the list.
        for (const Access& access : accesses) {
            if (std::ranges::find(earlier_, access) == earlier_.end()) {
                earlier_.push_back(access);
            }
        }
        return false;
    }

    void forget() { earlier_.clear(); }

  private:
    // Past this, searching costs more than a barrier.
    static constexpr size_t most_tracked = 128;

    [[nodiscard]] bool conflicts(const Access& access) const {
        return std::ranges::any_of(earlier_, [&](const Access& other) {
            return (access.writes || other.writes) && access.overlaps(other);
        });
    }

    std::vector<Access> earlier_;
};

}  // namespace grilly::vulkan
