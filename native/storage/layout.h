// Where an array's elements lie in its storage.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/dims.h"

namespace grilly {

inline constexpr size_t most_dimensions = 64;  // as in NumPy

// A half-open range.
struct Span {
    int64_t begin = 0;
    int64_t end = 0;

    [[nodiscard]] int64_t size() const { return end - begin; }
    [[nodiscard]] bool contains(const Span& other) const {
        return other.size() == 0 || (begin <= other.begin && other.end <= end);
    }
    [[nodiscard]] bool overlaps(const Span& other) const {
        return begin < other.end && other.begin < end;
    }
};

// All numbers count elements.
struct Layout {
    int64_t offset = 0;
    Dims shape;
    Dims strides;

    static Layout contiguous(const Dims& shape);

    [[nodiscard]] int64_t size() const;
    // From the lowest element to just past the highest.
    [[nodiscard]] Span span() const;
    // Whether it reaches each element of its span, and only once.
    [[nodiscard]] bool is_dense() const;
    // False for a broadcast array, and for most of what `as_strided` can make.
    [[nodiscard]] bool has_distinct_elements() const;
    // Axes of extent one get stride zero, so that equal mappings have equal strides.
    [[nodiscard]] std::optional<Layout> broadcast_to(const Dims& target) const;

    // With these of its axes, in this order.
    [[nodiscard]] Layout permuted(const Dims& order) const;
    [[nodiscard]] Layout transposed() const;
    // With every axis running the other way.
    [[nodiscard]] Layout mirrored() const;

    bool operator==(const Layout&) const = default;
};

// The axes of layouts of one rank, from the outermost in memory to the innermost, as NumPy's
// order "K" has them: broadcast axes have no say, and C order wins a conflict. Nothing for C order.
std::optional<Dims> memory_order(std::span<const Layout* const> layouts);

// Raises ValueError for a shape that no array of this item size can have.
void check_shape(const Dims& shape, int64_t item_bytes);
// Also raises MemoryError for a size that no machine has. A pending array would otherwise be
// accepted, and a reduction over it would run for days.
void check_new_array(const Dims& shape, int64_t item_bytes);
std::optional<Dims> broadcast_shapes(const Dims& left, const Dims& right);
// As Python prints a tuple.
std::string to_string(const Dims& shape);

}  // namespace grilly
