#include "graph/boxes.h"

#include <cstdlib>

namespace grilly {
namespace {

std::optional<Box> fit_box(const Layout& view, const Dims& shape) {
    const Dims strides = Layout::contiguous(shape).strides;
    Box box{.shape = shape,
            .corner = Dims(shape.size()),
            .extents = Dims(shape.size(), 1),
            .axes = Dims(shape.size(), -1),
            .directions = Dims(shape.size(), 1)};
    for (size_t own = 0; own < view.shape.size(); ++own) {
        if (view.shape[own] == 1) {
            continue;
        }
        size_t axis = 0;
        while (axis < shape.size() &&
               (shape[axis] == 1 || strides[axis] != std::abs(view.strides[own]))) {
            ++axis;
        }
        if (axis == shape.size() || box.axes[axis] >= 0) {
            return std::nullopt;
        }
        box.extents[axis] = view.shape[own];
        box.axes[axis] = static_cast<int64_t>(own);
        box.directions[axis] = view.strides[own] < 0 ? -1 : 1;
    }
    const int64_t first = view.span().begin;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        box.corner[axis] = first / strides[axis] % shape[axis];
        if (box.corner[axis] + box.extents[axis] > shape[axis]) {
            return std::nullopt;
        }
    }
    return box;
}

// The shape whose strides are those of the view, and one.
std::optional<Dims> shape_around(const Layout& view, int64_t capacity) {
    Dims strides(1, 1);
    for (size_t axis = 0; axis < view.shape.size(); ++axis) {
        if (view.shape[axis] > 1 && std::abs(view.strides[axis]) != 1) {
            strides.push_back(std::abs(view.strides[axis]));
        }
    }
    std::ranges::sort(strides, std::greater{});
    Dims shape;
    for (const int64_t stride : strides) {
        if (stride == 0 || capacity % stride != 0) {
            return std::nullopt;
        }
        shape.push_back(capacity / stride);
        capacity = stride;
    }
    return shape;
}

// The remainders that a layout's offsets leave, as a range that may run past the modulus.
Span residues(const Layout& layout, int64_t modulus) {
    Layout rest = layout;
    for (int64_t& stride : rest.strides) {
        stride = stride % modulus == 0 ? 0 : stride;
    }
    const Span span = rest.span();
    const int64_t first = ((span.begin % modulus) + modulus) % modulus;
    return {.begin = first, .end = first + span.size()};
}

}  // namespace

Layout Box::align(const Layout& source) const {
    Layout result{.offset = source.offset, .shape = extents, .strides = Dims(extents.size())};
    for (size_t axis = 0; axis < extents.size(); ++axis) {
        if (axes[axis] >= 0) {
            const int64_t stride = source.strides[axes[axis]];
            result.strides[axis] = stride * directions[axis];
            result.offset += directions[axis] < 0 ? stride * (extents[axis] - 1) : 0;
        }
    }
    return result;
}

std::optional<Box> find_box(const Layout& view, int64_t capacity, const Dims* preferred) {
    if (preferred != nullptr && Layout{.shape = *preferred}.size() == capacity) {
        if (std::optional<Box> box = fit_box(view, *preferred)) {
            return box;
        }
    }
    const std::optional<Dims> shape = shape_around(view, capacity);
    return shape ? fit_box(view, *shape) : std::nullopt;
}

Layout layout_of_box(const Dims& shape, const Dims& corner, const Dims& extents) {
    Layout layout = Layout::contiguous(shape);
    layout.shape = extents;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        layout.offset += corner[axis] * layout.strides[axis];
        layout.strides[axis] = extents[axis] == 1 ? 0 : layout.strides[axis];
    }
    return layout;
}

bool may_overlap(const Layout& left, const Layout& right) {
    const auto parts_them = [&](int64_t stride) {
        const int64_t modulus = std::abs(stride);
        if (modulus <= 1) {
            return false;
        }
        const Span ours = residues(left, modulus);
        const Span theirs = residues(right, modulus);
        const auto [low, high] =
            ours.begin < theirs.begin ? std::pair(ours, theirs) : std::pair(theirs, ours);
        return low.end <= high.begin && high.end <= low.begin + modulus;
    };
    return left.span().overlaps(right.span()) && std::ranges::none_of(left.strides, parts_them) &&
           std::ranges::none_of(right.strides, parts_them);
}

}  // namespace grilly
