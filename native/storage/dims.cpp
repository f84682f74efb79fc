#include "storage/dims.h"

namespace grilly {

void Dims::move_to_heap(const int64_t* items, uint32_t capacity) {
    auto* const moved = new int64_t[capacity];
    std::copy_n(items, count_, moved);
    release();
    items_ = moved;
    capacity_ = capacity;
}

}  // namespace grilly
