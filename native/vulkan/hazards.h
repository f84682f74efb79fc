// Remembers the bytes touched since the last barrier, to tell when the next one is due.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace grilly::vulkan {

// A half-open range of device addresses that a command touches.
struct Access {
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
    bool admit(std::span<const Access> accesses) {
        const bool due =
            earlier_.size() > most_tracked ||
            std::ranges::any_of(accesses, [&](const Access& access) { return conflicts(access); });
        if (due) {
            earlier_.clear();
        }
        earlier_.insert(earlier_.end(), accesses.begin(), accesses.end());
        return due;
    }

    void forget() { earlier_.clear(); }

  private:
    // Past this, searching costs more than a barrier.
    static constexpr size_t most_tracked = 128;

    [[nodiscard]] bool conflicts(const Access& access) const {
        return std::ranges::any_of(earlier_, [&](const Access& other) {
            return (access.writes || other.writes) && access.begin < other.end &&
                   other.begin < access.end;
        });
    }

    std::vector<Access> earlier_;
};

}  // namespace grilly::vulkan
