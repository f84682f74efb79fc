#include "storage/layout.h"

#include <limits>
#include <numeric>
#include <stdexcept>

#include "vulkan/error.h"

namespace grilly {
namespace {

constexpr int64_t largest_array_bytes = int64_t{1} << 47;  // a process's address space on x86-64

}  // namespace

Layout Layout::contiguous(const Dims& shape) {
    Layout layout{.shape = shape, .strides = shape};
    int64_t stride = 1;
    for (size_t axis = shape.size(); axis-- > 0;) {
        layout.strides[axis] = stride;
        stride *= std::max<int64_t>(shape[axis], 1);
    }
    return layout;
}

int64_t Layout::size() const {
    int64_t count = 1;
    for (const int64_t extent : shape) {
        count *= extent;
    }
    return count;
}

Span Layout::span() const {
    Span result{.begin = offset, .end = offset + 1};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] == 0) {
            return {};
        }
        const int64_t reach = (shape[axis] - 1) * strides[axis];
        (reach < 0 ? result.begin : result.end) += reach;
    }
    return result;
}

bool Layout::is_dense() const {
    // From the innermost axis outward, each must step over all that the earlier ones reach.
    for (int64_t reached = 1, count = size(); reached < count;) {
        size_t axis = 0;
        while (axis < shape.size() && (shape[axis] == 1 || std::abs(strides[axis]) != reached)) {
            ++axis;
        }
        if (axis == shape.size()) {
            return false;
        }
        reached *= shape[axis];
    }
    return true;
}

bool Layout::has_distinct_elements() const {
    // Each axis must step over all that the others reach, of those whose steps are no longer.
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const int64_t step = std::abs(strides[axis]);
        int64_t reach = 0;
        for (size_t other = 0; other < shape.size(); ++other) {
            if (other != axis && std::abs(strides[other]) <= step) {
                reach += std::abs(strides[other]) * (shape[other] - 1);
            }
        }
        if (shape[axis] > 1 && step <= reach) {
            return false;
        }
    }
    return true;
}

std::optional<Layout> Layout::broadcast_to(const Dims& target) const {
    if (shape.size() > target.size()) {
        return std::nullopt;
    }
    Layout result{.offset = offset, .shape = target, .strides = Dims(target.size())};
    const size_t added = target.size() - shape.size();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] == 1) {
            continue;
        }
        if (shape[axis] != target[added + axis]) {
            return std::nullopt;
        }
        result.strides[added + axis] = strides[axis];
    }
    return result;
}

Layout Layout::permuted(const Dims& order) const {
    Layout result{.offset = offset};
    for (const int64_t axis : order) {
        result.shape.push_back(shape[axis]);
        result.strides.push_back(strides[axis]);
    }
    return result;
}

Layout Layout::transposed() const {
    Layout result = *this;
    std::ranges::reverse(result.shape);
    std::ranges::reverse(result.strides);
    return result;
}

Layout Layout::mirrored() const {
    Layout result = *this;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] > 1) {
            result.offset += (shape[axis] - 1) * strides[axis];
            result.strides[axis] = -strides[axis];
        }
    }
    return result;
}

std::optional<Dims> memory_order(std::span<const Layout* const> layouts) {
    const auto goes_inside = [&](int64_t axis, int64_t other) {
        std::optional<bool> answer;
        for (const Layout* layout : layouts) {
            const auto step = [&](int64_t along) {
                return layout->shape[along] > 1 ? std::abs(layout->strides[along]) : 0;
            };
            if (step(axis) != 0 && step(other) != 0) {
                answer = answer.value_or(true) && step(axis) < step(other);
            }
        }
        return answer;
    };
    const auto rank = static_cast<int64_t>(layouts.empty() ? 0 : layouts.front()->shape.size());
    Dims order(rank);
    std::iota(order.begin(), order.end(), 0);
    bool moved = false;
    for (int64_t axis = rank - 2; axis >= 0; --axis) {
        int64_t place = axis;
        for (int64_t next = axis + 1; next < rank; ++next) {
            const std::optional<bool> inside = goes_inside(axis, order[next]);
            if (inside == false) {
                break;
            }
            place = inside ? next : place;
        }
        std::rotate(order.begin() + axis, order.begin() + axis + 1, order.begin() + place + 1);
        moved = moved || place != axis;
    }
    return moved ? std::optional(order) : std::nullopt;
}

void check_shape(const Dims& shape, int64_t item_bytes) {
    if (shape.size() > most_dimensions) {
        throw std::invalid_argument("an array has at most 64 dimensions, not " +
                                    std::to_string(shape.size()));
    }
    int64_t bytes = item_bytes;
    for (const int64_t extent : shape) {
        if (extent < 0) {
            throw std::invalid_argument("negative dimensions are not allowed: " + to_string(shape));
        }
        if (extent > std::numeric_limits<int64_t>::max() / bytes) {
            throw std::invalid_argument("array is too big: shape " + to_string(shape));
        }
        bytes *= std::max<int64_t>(extent, 1);
    }
}

void check_new_array(const Dims& shape, int64_t item_bytes) {
    check_shape(shape, item_bytes);
    int64_t bytes = item_bytes;
    for (const int64_t extent : shape) {
        bytes *= extent;
    }
    if (bytes > largest_array_bytes) {
        throw vulkan::OutOfMemory("cannot allocate " + std::to_string(bytes >> 40) +
                                  " TiB for an array of shape " + to_string(shape) +
                                  "; the limit is 128 TiB");
    }
}

std::optional<Dims> broadcast_shapes(const Dims& left, const Dims& right) {
    if (left.size() < right.size()) {
        return broadcast_shapes(right, left);
    }
    Dims result = left;
    const size_t added = left.size() - right.size();
    for (size_t axis = 0; axis < right.size(); ++axis) {
        int64_t& extent = result[added + axis];
        if (extent == 1) {
            extent = right[axis];
        } else if (right[axis] != 1 && right[axis] != extent) {
            return std::nullopt;
        }
    }
    return result;
}

std::string to_string(const Dims& shape) {
    std::string text = "(";
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
    }
    return text + (shape.size() == 1 ? ",)" : ")");
}

}  // namespace grilly
