// The memory of the last few large host sides that were dropped, or went stale.
//
// NumPy writes a result over a dying temporary, and fresh pages cost as much as an addition.
// Reusing them keeps a chain of operations as fast as NumPy's.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "storage/python_api.h"

namespace grilly {

class SpareHostSides {
  public:
    // Keeps a NumPy array of bytes, if it is of a suitable size and nothing else refers to it.
    void offer(py::object owner, int64_t size_bytes) {
        if (size_bytes >= smallest_bytes && size_bytes <= largest_bytes && owner.ref_count() == 1) {
            const auto empty = std::ranges::find(spares_, 0, &Spare::size_bytes);
            (empty != spares_.end() ? *empty : spares_[turn_++ % spares_.size()]) = {
                .owner = std::move(owner), .size_bytes = size_bytes};
        }
    }

    // Null if there is none of exactly this size.
    py::object take(int64_t size_bytes) {
        const auto found = std::ranges::find(spares_, size_bytes, &Spare::size_bytes);
        return found == spares_.end() ? py::object() : std::exchange(*found, {}).owner;
    }

    void clear() { spares_ = {}; }

  private:
    static constexpr int64_t smallest_bytes = int64_t{1} << 20;
    static constexpr int64_t largest_bytes = int64_t{256} << 20;

    struct Spare {
        py::object owner;
        int64_t size_bytes = 0;
    };
    std::array<Spare, 2> spares_;
    size_t turn_ = 0;
};

}  // namespace grilly
