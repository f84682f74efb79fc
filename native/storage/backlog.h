// How much pending work has piled up since kernels last took it.
#pragma once

#include <algorithm>
#include <cstdint>

namespace grilly {

class Backlog {
  public:
    // Whether to launch it now. Every named value is then stored, so this waits for a moment with
    // as few as there have been. In a loop that is the same line each time, and so the same
    // kernels.
    bool is_due() {
        if (bulk < least_bulk) {
            fewest_named_ = bulk < least_bulk / 2 ? INT64_MAX : std::min(fewest_named_, named);
            return false;
        }
        const int64_t repaying_bulk = std::min(named * bulk_per_store, most_bulk * 3 / 4);
        return bulk >= most_bulk || (named <= fewest_named_ && bulk >= repaying_bulk);
    }

    int64_t bulk = 0;         // of the values that no kernel has computed; see graph/costs.h
    int64_t named = 0;        // how many of those an array object reaches
    int64_t named_bytes = 0;  // of all pending values that one reaches

  private:
    static constexpr int64_t least_bulk = 512;
    static constexpr int64_t most_bulk = 2048;
    // The work that a kernel should do for each value that it must write and the next must read.
    static constexpr int64_t bulk_per_store = 200;

    int64_t fewest_named_ = INT64_MAX;
};

}  // namespace grilly
