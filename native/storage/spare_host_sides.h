// The memory of the last few host sides that were dropped, or went stale: NumPy arrays of bytes.
//
// NumPy writes a large result over a dying temporary, and fresh pages cost as much as an addition.
// Making and freeing a small array costs as much as hundreds. Reusing both keeps a chain of
// operations as fast as NumPy's.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "storage/python_api.h"

namespace grilly {

class SpareHostSides {
  public:
    // Keeps what `take` gave for this size, if there is room and nothing else refers to it.
    void offer(py::object owner, int64_t size_bytes) {
        if (owner.ref_count() != 1) {
            return;
        }
        if (size_bytes <= largest_small_bytes) {
            Shelf& shelf = shelves_[size_class(size_bytes).index];
            if (shelf.count < shelf.owners.size()) {
                shelf.owners[shelf.count++] = std::move(owner);
            }
        } else if (size_bytes >= smallest_large_bytes && size_bytes <= largest_bytes) {
            const auto empty = std::ranges::find(large_, 0, &Large::size_bytes);
            (empty != large_.end() ? *empty : large_[turn_++ % large_.size()]) = {
                .owner = std::move(owner), .size_bytes = size_bytes};
        }
    }

    // An array of at least this size, which is new if none is spare.
    py::object take(int64_t size_bytes) {
        npy_intp count = size_bytes;
        if (size_bytes <= largest_small_bytes) {
            const SizeClass rounded = size_class(size_bytes);
            if (Shelf& shelf = shelves_[rounded.index]; shelf.count > 0) {
                return std::move(shelf.owners[--shelf.count]);
            }
            count = rounded.size_bytes;
        } else if (const auto found = std::ranges::find(large_, size_bytes, &Large::size_bytes);
                   found != large_.end()) {
            return std::exchange(*found, {}).owner;
        }
        return owned(PyArray_SimpleNew(1, &count, NPY_UINT8));
    }

    void clear() { *this = {}; }

  private:
    static constexpr int64_t largest_small_bytes = int64_t{64} << 10;
    static constexpr int64_t smallest_large_bytes = int64_t{1} << 20;
    static constexpr int64_t largest_bytes = int64_t{256} << 20;

    // Small sizes are rounded up, by at most a quarter or 16 bytes, so that slices of ever new
    // lengths find memory too.
    struct SizeClass {
        int64_t index;
        int64_t size_bytes;
    };
    static SizeClass size_class(int64_t size_bytes) {
        const int64_t last = std::max<int64_t>(size_bytes - 1, 0);
        const auto width = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(last)));
        const int64_t shift = std::max<int64_t>(width - 3, 4);
        return {.index = (4 * (shift - 4)) + (last >> shift),
                .size_bytes = ((last >> shift) + 1) << shift};
    }
    static constexpr size_t size_classes = 44;  // up to that of `largest_small_bytes`

    // All of them hold 3.3 MiB at most.
    struct Shelf {
        std::array<py::object, 8> owners;
        size_t count = 0;
    };
    struct Large {
        py::object owner;
        int64_t size_bytes = 0;
    };
    std::array<Shelf, size_classes> shelves_;
    std::array<Large, 2> large_;
    size_t turn_ = 0;
};

}  // namespace grilly
