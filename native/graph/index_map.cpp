#include "graph/index_map.h"

namespace grilly {
namespace {

Dims unravel_number(int64_t position, std::span<const int64_t> shape) {
    Dims coordinates(shape.size());
    for (size_t axis = shape.size(); axis-- > 0;) {
        coordinates[axis] = position % shape[axis];
        position /= shape[axis];
    }
    return coordinates;
}

}  // namespace

Index Index::of(size_t variable) {
    Index index;
    index.add_step(variable, 1);
    return index;
}

bool Index::has_steps_of(const Index& other) const {
    for (size_t variable = 0; variable < std::max(steps.size(), other.steps.size()); ++variable) {
        if (step(variable) != other.step(variable)) {
            return false;
        }
    }
    return true;
}

std::optional<size_t> Index::lone_variable() const {
    const auto is_used = [](int64_t step) { return step != 0; };
    if (std::ranges::count_if(steps, is_used) != 1) {
        return std::nullopt;
    }
    return std::ranges::find_if(steps, is_used) - steps.begin();
}

void Index::add_step(size_t variable, int64_t step) {
    if (step == 0) {
        return;
    }
    while (steps.size() <= variable) {
        steps.push_back(0);
    }
    steps[variable] += step;
}

void Index::add(const Index& other, int64_t times) {
    constant += other.constant * times;
    for (size_t variable = 0; variable < other.steps.size(); ++variable) {
        add_step(variable, other.steps[variable] * times);
    }
}

Span range_of(const Index& index, std::span<const Variable> variables) {
    Span range{.begin = index.constant, .end = index.constant + 1};
    for (size_t variable = 0; variable < index.steps.size(); ++variable) {
        const int64_t reach = index.steps[variable] * (variables[variable].extent - 1);
        (reach < 0 ? range.begin : range.end) += reach;
    }
    return range;
}

Index locate(const Layout& layout, std::span<const Index> coordinates) {
    Index offset{.constant = layout.offset};
    for (size_t axis = 0; axis < coordinates.size(); ++axis) {
        offset.add(coordinates[axis], layout.strides[axis]);
    }
    return offset;
}

IndexId IndexSpace::intern(Index index) {
    const auto found = std::ranges::find(indices_, index);
    const auto id = static_cast<IndexId>(found - indices_.begin());
    if (found == indices_.end()) {
        indices_.push_back(std::move(index));
    }
    return id;
}

size_t IndexSpace::add_axis(int64_t extent) {
    variables.push_back({.extent = extent});
    return variables.size() - 1;
}

size_t IndexSpace::add_pick(int64_t bound) {
    variables.push_back(
        {.kind = Variable::Kind::picked, .extent = std::max<int64_t>(bound, 1), .operand = bound});
    return variables.size() - 1;
}

Index IndexSpace::derive(Variable::Kind kind, const Index& source, int64_t operand,
                         int64_t extent) {
    if (extent == 1) {
        return {};
    }
    const IndexId id = intern(source);
    const auto found = std::ranges::find_if(variables, [&](const Variable& known) {
        return known.kind == kind && known.source == id && known.operand == operand;
    });
    const auto variable = static_cast<size_t>(found - variables.begin());
    if (found == variables.end()) {
        variables.push_back({.kind = kind, .extent = extent, .source = id, .operand = operand});
    }
    return Index::of(variable);
}

Index IndexSpace::wrap(Index index, int64_t extent) {
    using enum Variable::Kind;
    // A roll of a roll is one roll, or none.
    if (const std::optional<size_t> lone = index.lone_variable(); lone && index.step(*lone) == 1) {
        const Variable& inner = variables[*lone];
        if ((inner.kind == wrapped || inner.kind == wrapped_once) && inner.operand == extent) {
            index = indices_[inner.source].plus(index.constant);
        }
    }
    const int64_t least = range(index).begin;
    index.constant += (((least % extent) + extent) % extent) - least;
    const int64_t end = range(index).end;
    if (end <= extent) {
        return index;
    }
    return derive(end - extent <= extent ? wrapped_once : wrapped, index, extent, extent);
}

Index IndexSpace::clamp(const Index& index, int64_t extent) {
    const Span values = range(index);
    if (values.begin >= 0 && values.end <= extent) {
        return index;
    }
    if (values.end <= 1 || values.begin >= extent - 1) {
        return {.constant = values.end <= 1 ? 0 : extent - 1};
    }
    return derive(Variable::Kind::clamped, index, extent - 1, extent);
}

Index IndexSpace::mirror(const Index& index, int64_t extent, bool repeats_edge) {
    if (extent == 1 || Span{.begin = 0, .end = extent}.contains(range(index))) {
        return clamp(index, extent);
    }
    const int64_t period = 2 * (repeats_edge ? extent : extent - 1);
    return derive(Variable::Kind::mirrored, wrap(index, period), period - (repeats_edge ? 1 : 0),
                  extent);
}

// Nothing if some coordinate would carry into its neighbour, as under a view that joins axes.
std::optional<Coordinates> IndexSpace::unravel_evenly(const Index& position,
                                                      std::span<const int64_t> shape) const {
    const Dims first = unravel_number(position.constant, shape);
    Coordinates coordinates(shape.size());
    for (size_t variable = 0; variable < position.steps.size(); ++variable) {
        if (position.steps[variable] != 0 && variables[variable].extent > 1) {
            const Dims second = unravel_number(position.constant + position.steps[variable], shape);
            for (size_t axis = 0; axis < shape.size(); ++axis) {
                coordinates[axis].add_step(variable, second[axis] - first[axis]);
            }
        }
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        coordinates[axis].constant = first[axis];
        if (!Span{.begin = 0, .end = shape[axis]}.contains(range(coordinates[axis]))) {
            return std::nullopt;
        }
    }
    return coordinates;
}

Coordinates IndexSpace::unravel(const Index& position, std::span<const int64_t> shape) {
    if (std::optional<Coordinates> coordinates = unravel_evenly(position, shape)) {
        return std::move(*coordinates);
    }
    const int64_t extent = shape.back();
    const Index rows = extent == 1 ? position
                                   : derive(Variable::Kind::divided, position, extent,
                                            ((range(position).end - 1) / extent) + 1);
    Coordinates coordinates = unravel(rows, shape.first(shape.size() - 1));
    coordinates.push_back(wrap(position, extent));
    return coordinates;
}

}  // namespace grilly
