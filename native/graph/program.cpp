#include "graph/program.h"

#include <cstdlib>
#include <numeric>

#include "launch/dispatch.h"

namespace grilly {
namespace {

constexpr int64_t quad = 4;
constexpr int64_t tile_quads = 8;  // as in shaders/elementwise/elementwise.comp
constexpr int64_t shortest_tiled_extent = 16;

std::vector<Layout*> layouts_of(Program& program) {
    std::vector<Layout*> layouts;
    layouts.reserve(program.loads.size() + program.stores.size());
    for (Program::Load& load : program.loads) {
        layouts.push_back(&load.view.layout);
    }
    for (Program::Store& store : program.stores) {
        layouts.push_back(&store.view.layout);
    }
    return layouts;
}

// Takes the axes in `order`, drops those of extent one, and joins neighbours that every array
// walks evenly. One axis always remains.
void merge_axes(Program& program, const Dims& order) {
    const std::vector<Layout*> layouts = layouts_of(program);
    Dims shape;
    Dims innermost;  // of each merged axis, the original one that gives its stride
    for (const int64_t axis : order) {
        const int64_t extent = program.shape[axis];
        if (extent == 1) {
            continue;
        }
        const bool joins =
            !shape.empty() && std::ranges::all_of(layouts, [&](const Layout* layout) {
                return layout->strides[innermost.back()] == layout->strides[axis] * extent;
            });
        if (joins) {
            shape.back() *= extent;
            innermost.back() = axis;
        } else {
            shape.push_back(extent);
            innermost.push_back(axis);
        }
    }
    program.shape = shape.empty() ? Dims(1, 1) : shape;
    for (Layout* layout : layouts) {
        Dims strides(program.shape.size());
        for (size_t axis = 0; axis < innermost.size(); ++axis) {
            strides[axis] = layout->strides[innermost[axis]];
        }
        layout->shape = program.shape;
        layout->strides = strides;
    }
}

Dims natural_order(size_t count) {
    Dims order(count);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

Reach reach_of(const View& view) {
    const Layout& layout = view.layout;
    if (layout.strides.back() == 0) {
        return Reach::broadcast;
    }
    const bool aligned =
        layout.offset % quad == 0 && std::all_of(layout.strides.begin(), layout.strides.end() - 1,
                                                 [](int64_t stride) { return stride % quad == 0; });
    return view.storage && aligned && layout.strides.back() == 1 ? Reach::vector : Reach::strided;
}

void classify_loads(Program& program) {
    for (Program::Load& load : program.loads) {
        load.reach = reach_of(load.view);
        if (load.reach == Reach::vector && !program.consecutive) {
            load.reach = Reach::strided;
        }
    }
}

int64_t quads_in(int64_t extent) { return (extent + quad - 1) / quad; }

// An outer axis along which a load is dense, if it is sparse along the innermost: a transpose.
std::optional<int64_t> find_crossing_axis(const Program& program) {
    if (program.shape.back() < shortest_tiled_extent) {
        return std::nullopt;
    }
    for (const Program::Load& load : program.loads) {
        const Dims& strides = load.view.layout.strides;
        for (size_t axis = 0; load.view.storage && axis + 1 < strides.size(); ++axis) {
            if (std::abs(strides[axis]) == 1 && std::abs(strides.back()) >= shortest_tiled_extent &&
                program.shape[axis] >= shortest_tiled_extent) {
                return axis;
            }
        }
    }
    return std::nullopt;
}

py::tuple describe_value(const Value& value) {
    constexpr std::array kinds{"load", "scalar", "step"};
    return py::make_tuple(kinds[static_cast<size_t>(value.kind)], value.index);
}

}  // namespace

void Program::arrange_for_stores() {
    Dims order = natural_order(shape.size());
    const Dims& strides = stores.back().view.layout.strides;
    std::sort(order.begin(), order.end(), [&](int64_t left, int64_t right) {
        return std::abs(strides[left]) > std::abs(strides[right]);
    });
    merge_axes(*this, order);
    if (const std::optional<int64_t> crossing = find_crossing_axis(*this)) {
        order = natural_order(shape.size());
        std::rotate(order.begin() + *crossing, order.begin() + *crossing + 1, order.end() - 1);
        merge_axes(*this, order);
        tiled = true;
    }
    // Without vector access it is better that neighbouring invocations take neighbouring elements.
    consecutive =
        std::ranges::all_of(
            stores, [](const Store& store) { return reach_of(store.view) == Reach::vector; }) &&
        (tiled || std::ranges::none_of(loads, [](const Load& load) {
             return load.view.storage && reach_of(load.view) == Reach::strided;
         }));
    classify_loads(*this);
}

void Program::arrange_for_fetching(bool aligned_quads) {
    merge_axes(*this, natural_order(shape.size()));
    consecutive = aligned_quads && (shape.size() == 1 || shape.back() % quad == 0);
    classify_loads(*this);
}

bool Program::needs_wide_index() const {
    return is_wide(Layout{.shape = shape}.size()) ||
           std::ranges::any_of(loads, [](const Load& load) { return is_wide(load.view.layout); }) ||
           std::ranges::any_of(stores,
                               [](const Store& store) { return is_wide(store.view.layout); });
}

int64_t Program::count_quads() const {
    return Layout{.shape = shape}.size() / shape.back() * quads_in(shape.back());
}

int64_t Program::count_workgroups(int64_t workgroup_size) const {
    const auto pieces = [](int64_t count, int64_t each) { return (count + each - 1) / each; };
    if (!tiled) {
        return pieces(count_quads(), workgroup_size);
    }
    const int64_t rows = shape[shape.size() - 2];
    const int64_t quads = quads_in(shape.back());
    return count_quads() / quads / rows * pieces(rows, workgroup_size / tile_quads) *
           pieces(quads, tile_quads);
}

void Program::append_key(std::string& key) const {
    const auto add = [&](size_t byte) { key.push_back(static_cast<char>(byte)); };
    const auto add_value = [&](const Value& value) {
        add(static_cast<size_t>(value.kind));
        add(value.index);
    };
    for (const size_t count : {shape.size(), loads.size(), scalars.size(), steps.size()}) {
        add(count);
    }
    add((consecutive ? 1 : 0) + (tiled ? 2 : 0));
    add_value(result);
    for (const Load& load : loads) {
        add(load.view.storage ? load.view.dtype.code : 0xFF);
        add(static_cast<size_t>(load.reach));
    }
    for (const Constant& scalar : scalars) {
        add(scalar.dtype.code);
    }
    for (const Step& step : steps) {
        key.append(reinterpret_cast<const char*>(&step.loop->id), sizeof(step.loop->id));
    }
    std::ranges::for_each(arguments, add_value);
    for (const Store& store : stores) {
        add(store.view.dtype.code);
        add_value(store.value);
    }
}

py::dict Program::describe() const {
    constexpr std::array reaches{"vector", "broadcast", "strided"};
    py::list load_rows;
    for (const Load& load : loads) {
        load_rows.append(py::make_tuple(load.view.dtype.object(),
                                        reaches[static_cast<size_t>(load.reach)],
                                        !load.view.storage));
    }
    py::list scalar_rows;
    for (const Constant& scalar : scalars) {
        scalar_rows.append(scalar.dtype.object());
    }
    py::list step_rows;
    for (const Step& step : steps) {
        py::list values;
        for (size_t index = 0; index < step.loop->inputs.size(); ++index) {
            values.append(describe_value(arguments[step.first_argument + index]));
        }
        step_rows.append(py::make_tuple(step.loop->definition, values));
    }
    py::list store_rows;
    for (const Store& store : stores) {
        store_rows.append(py::make_tuple(store.view.dtype.object(), describe_value(store.value)));
    }
    return py::dict(py::arg("ndim") = shape.size(), py::arg("consecutive") = consecutive,
                    py::arg("tiled") = tiled, py::arg("loads") = load_rows,
                    py::arg("scalars") = scalar_rows, py::arg("steps") = step_rows,
                    py::arg("stores") = store_rows, py::arg("result") = describe_value(result));
}

void Program::pack(Dispatch& dispatch) const {
    // An intermediate that is stored on the way does not depend on what comes after it.
    const bool traced = stores.size() > 1;
    std::vector<Sources> sources;  // of each load, and then of each step
    for (const Load& load : loads) {
        Sources own = 0;
        if (load.view.storage) {
            own = dispatch.bind(load.view, Use::read);
        } else {
            dispatch.push(load.view.layout.offset);
        }
        if (traced) {
            sources.push_back(own);
        }
    }
    const auto sources_of = [&](const Value& value) {
        const size_t first = value.kind == Value::Kind::step ? loads.size() : 0;
        return value.kind == Value::Kind::scalar ? 0 : sources[first + value.index];
    };
    for (size_t at = 0; traced && at < steps.size(); ++at) {
        Sources joined = 0;
        for (size_t index = 0; index < steps[at].loop->inputs.size(); ++index) {
            joined |= sources_of(arguments[steps[at].first_argument + index]);
        }
        sources.push_back(joined);
    }
    for (const Store& store : stores) {
        dispatch.bind(store.view, Use::overwrite, traced ? sources_of(store.value) : all_sources);
    }
    for (const Constant& scalar : scalars) {
        dispatch.push_scalar(scalar.dtype, scalar.scalar);
    }
    // The elementwise kernel numbers quads; the others number elements.
    const bool by_quads = !stores.empty();
    dispatch.push_index(by_quads ? count_quads() : Layout{.shape = shape}.size());
    dispatch.push_index(shape.back());
    if (tiled) {
        dispatch.push_index(shape[shape.size() - 2]);
    }
    for (size_t axis = 1; axis < shape.size(); ++axis) {
        const bool innermost = axis + 1 == shape.size();
        dispatch.push_divisor(by_quads && innermost ? quads_in(shape[axis]) : shape[axis]);
    }
    const auto push_strides = [&](const View& view) {
        for (const int64_t stride : view.layout.strides) {
            dispatch.push_index(stride);
        }
    };
    std::ranges::for_each(loads, push_strides, &Load::view);
    std::ranges::for_each(stores, push_strides, &Store::view);
}

}  // namespace grilly
