#include "graph/program.h"

#include <cstdlib>
#include <numeric>

#include "launch/dispatch.h"

namespace grilly {
namespace {

constexpr int64_t quad = 4;
constexpr int64_t tile_quads = 8;  // as in shaders/elementwise/elementwise.comp
constexpr int64_t shortest_tiled_extent = 16;
// Beyond these a kernel is bound by arithmetic or has enough accesses in flight, and four copies of
// its code would only slow the compiler.
constexpr int most_quadrupled_cost = 96;
constexpr size_t most_quadrupled_accesses = 16;

// Takes the axes in `order`, and joins neighbours that every index walks evenly.
void merge_axes(Program& program, const Dims& order) {
    Dims extents;
    Dims innermost;  // of each merged axis, the original one that gives its steps
    for (const int64_t axis : order) {
        const int64_t extent = program.extent(axis);
        const bool joins =
            !extents.empty() && std::ranges::all_of(program.indices, [&](const Index& index) {
                return index.step(innermost.back()) == index.step(axis) * extent;
            });
        if (joins) {
            extents.back() *= extent;
            innermost.back() = axis;
        } else {
            extents.push_back(extent);
            innermost.push_back(axis);
        }
    }
    if (extents.size() == order.size() && std::ranges::is_sorted(order)) {
        return;
    }
    for (Index& index : program.indices) {
        Dims steps;
        for (const int64_t axis : innermost) {
            steps.push_back(index.step(axis));
        }
        for (size_t derived = program.ndim; derived < index.steps.size(); ++derived) {
            steps.push_back(index.steps[derived]);
        }
        index.steps = steps;
    }
    const auto first = program.variables.begin();
    program.variables.erase(first + std::ssize(extents), first + std::ssize(order));
    program.ndim = extents.size();
    for (size_t axis = 0; axis < program.ndim; ++axis) {
        program.variables[axis].extent = extents[axis];
    }
}

Dims natural_order(size_t count) {
    Dims order(count);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

Reach reach_of(const Program& program, IndexId id) {
    const Index& index = program.indices[id];
    bool aligned = index.constant % quad == 0;
    for (size_t variable = 0; variable < index.steps.size(); ++variable) {
        if (variable >= program.ndim && index.steps[variable] != 0) {
            return Reach::strided;
        }
        aligned = aligned && (variable + 1 >= program.ndim || index.steps[variable] % quad == 0);
    }
    const int64_t inner = index.step(program.ndim - 1);
    return inner == 0 ? Reach::broadcast : aligned && inner == 1 ? Reach::vector : Reach::strided;
}

// A vector's lanes past the end of a row hold other elements, which no gather may take for indices.
bool allows_vectors(const Program& program) {
    return program.consecutive && program.checks.empty();
}

void finish_arranging(Program& program) {
    for (Program::Load& load : program.loads) {
        load.reach = reach_of(program, load.index);
        if (program.lanes == 1 || (load.reach == Reach::vector && !allows_vectors(program))) {
            load.reach = Reach::strided;
        }
    }
    program.pattern_of.reserve(program.indices.size());
    for (IndexId id = 0; id < program.indices.size(); ++id) {
        const auto same = std::ranges::find_if(program.patterns, [&](IndexId known) {
            return program.indices[known].has_steps_of(program.indices[id]);
        });
        program.pattern_of.push_back(static_cast<uint32_t>(same - program.patterns.begin()));
        if (same == program.patterns.end()) {
            program.patterns.push_back(id);
        }
    }
}

// An outer axis along which a load is dense, if it is sparse along the innermost: a transpose.
std::optional<int64_t> find_crossing_axis(const Program& program) {
    const size_t inner = program.ndim - 1;
    if (program.extent(inner) < shortest_tiled_extent) {
        return std::nullopt;
    }
    for (const Program::Load& load : program.loads) {
        const Index& index = program.indices[load.index];
        for (size_t axis = 0; axis < inner; ++axis) {
            if (std::abs(index.step(axis)) == 1 &&
                std::abs(index.step(inner)) >= shortest_tiled_extent &&
                program.extent(axis) >= shortest_tiled_extent) {
                return axis;
            }
        }
    }
    return std::nullopt;
}

int registers_of(DType dtype) {
    return static_cast<int>(std::max<int64_t>(dtype.item_bytes() / 4, 1));
}

int64_t pieces(int64_t count, int64_t each) { return (count + each - 1) / each; }

}  // namespace

void Program::arrange_for_stores() {
    Dims order = natural_order(ndim);
    const Index& target = indices[stores.front().index];
    std::ranges::sort(order, std::greater{},
                      [&](int64_t axis) { return std::abs(target.step(axis)); });
    merge_axes(*this, order);
    // Small arrays share one plain kernel, whatever their layouts and alignments.
    is_general = count_points() <= engine().options.most_plain_elements;
    if (const auto crossing = is_general ? std::nullopt : find_crossing_axis(*this)) {
        order = natural_order(ndim);
        std::rotate(order.begin() + *crossing, order.begin() + *crossing + 1, order.end() - 1);
        merge_axes(*this, order);
        tiled = true;
    }
    const bool is_heavy = cost * registers_of(stores.front().dtype) > most_quadrupled_cost ||
                          loads.size() + stores.size() > most_quadrupled_accesses;
    lanes = is_general || (is_heavy && !tiled) ? 1 : quad;
    // Without vector access it is better that neighbouring invocations take neighbouring elements.
    const auto is_vector = [&](const Store& store) {
        return reach_of(*this, store.index) == Reach::vector;
    };
    const auto is_strided = [&](const Load& load) {
        return reach_of(*this, load.index) == Reach::strided;
    };
    consecutive = lanes == quad && std::ranges::all_of(stores, is_vector) &&
                  (tiled || std::ranges::none_of(loads, is_strided));
    finish_arranging(*this);
}

void Program::arrange_by_position(bool aligned_quads) {
    merge_axes(*this, natural_order(ndim));
    consecutive = aligned_quads && (ndim == 1 || extent(ndim - 1) % quad == 0);
    finish_arranging(*this);
}

bool Program::stores_vectors(const Store& store) const {
    return consecutive && !store.is_per_line && reach_of(*this, store.index) == Reach::vector;
}

int64_t Program::count_points() const {
    int64_t points = 1;
    for (size_t axis = 0; axis < ndim; ++axis) {
        points *= extent(axis);
    }
    return points;
}

int Program::count_registers() const {
    Vector<size_t> last_uses(values.size());
    for (size_t at = 0; at < values.size(); ++at) {
        for (const ValueId argument : arguments_of(values[at])) {
            last_uses[argument] = at;
        }
    }
    Vector<int> changes(values.size() + 1);
    for (size_t at = 0; at < values.size(); ++at) {
        if (values[at].kind != Value::Kind::scalar && last_uses[at] > at) {
            changes[at] += registers_of(values[at].dtype);
            changes[last_uses[at]] -= registers_of(values[at].dtype);
        }
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return std::ranges::max(changes);
}

bool Program::needs_wide_index() const {
    const auto is_long = [&](IndexId index) { return is_wide(range(index).size()); };
    const auto is_far = [&](IndexId index) {
        return is_wide(range(index).begin) || is_wide(range(index).end);
    };
    for (IndexId index = 0; index < indices.size(); ++index) {
        if (is_long(index)) {
            return true;
        }
    }
    // The constants of other indices go into 64-bit addresses.
    const auto is_wide_variable = [&](const Variable& variable) {
        const bool has_source =
            variable.kind != Variable::Kind::axis && variable.kind != Variable::Kind::picked;
        return is_wide(variable.operand) || (has_source && is_far(variable.source));
    };
    const auto is_wide_guard = [&](const Value& value) {
        return value.kind == Value::Kind::guard && (is_wide(value.bound) || is_far(value.detail));
    };
    return is_wide(count_points()) || std::ranges::any_of(variables, is_wide_variable) ||
           std::ranges::any_of(values, is_wide_guard);
}

int64_t Program::count_invocations() const {
    return count_points() / extent(ndim - 1) * pieces(extent(ndim - 1), lanes);
}

int64_t Program::count_workgroups(int64_t workgroup_size) const {
    if (!tiled) {
        return pieces(count_invocations(), workgroup_size);
    }
    const int64_t rows = extent(ndim - 2);
    const int64_t quads = pieces(extent(ndim - 1), quad);
    return count_invocations() / quads / rows * pieces(rows, workgroup_size / tile_quads) *
           pieces(quads, tile_quads);
}

}  // namespace grilly
