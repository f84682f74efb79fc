// Python's allocator, for what every operation makes and drops. It is several times quicker than
// `malloc` when many small blocks are alive at once. The caller must hold the GIL.
#pragma once

#include <Python.h>

#include <list>
#include <new>
#include <vector>

namespace grilly {

inline void* allocate_small(size_t size_bytes) {
    void* block = PyMem_Malloc(size_bytes);
    if (block == nullptr) {
        throw std::bad_alloc();
    }
    return block;
}

template <typename T>
struct SmallAllocator {
    using value_type = T;

    SmallAllocator() = default;
    template <typename Other>
    explicit SmallAllocator(const SmallAllocator<Other>& /*other*/) {}

    // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer may well be what is stored
    T* allocate(size_t count) { return static_cast<T*>(allocate_small(count * sizeof(T))); }
    void deallocate(T* items, size_t /*count*/) { PyMem_Free(static_cast<void*>(items)); }
    bool operator==(const SmallAllocator&) const = default;
};

template <typename T>
using Vector = std::vector<T, SmallAllocator<T>>;
template <typename T>
using List = std::list<T, SmallAllocator<T>>;

}  // namespace grilly
