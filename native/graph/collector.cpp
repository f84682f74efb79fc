#include "graph/collector.h"

#include <cstring>

#include "launch/recording.h"

namespace grilly {
namespace {

// A broadcast producer is recomputed for every element; above this cost it is stored first.
constexpr int most_broadcast_cost = 3;

// For each axis of a pending value, the axis of `layout` that walks it (-1 for extent one).
// Nothing if the view does more than permute and broadcast.
std::optional<Dims> match_axes(const Dims& shape, const Layout& layout) {
    if (layout.offset != 0) {
        return std::nullopt;
    }
    const Dims strides = Layout::contiguous(shape).strides;
    Dims walkers(shape.size(), -1);
    for (size_t walker = 0; walker < layout.shape.size(); ++walker) {
        if (layout.strides[walker] == 0) {
            continue;
        }
        size_t axis = 0;
        while (axis < shape.size() &&
               (shape[axis] != layout.shape[walker] || strides[axis] != layout.strides[walker])) {
            ++axis;
        }
        if (axis == shape.size() || walkers[axis] >= 0) {
            return std::nullopt;
        }
        walkers[axis] = static_cast<int64_t>(walker);
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] > 1 && walkers[axis] < 0) {
            return std::nullopt;
        }
    }
    return walkers;
}

bool is_one_element(const Layout& layout) {
    return std::ranges::all_of(layout.strides, [](int64_t stride) { return stride == 0; });
}

}  // namespace

Collector::Collector(const Operand& source, const Policy& policy) : policy_(policy) {
    program.shape = source.view.layout.shape;
    Dims strides = source.view.layout.strides;
    for (size_t axis = 0; axis < strides.size(); ++axis) {
        if (program.shape[axis] == 1) {
            strides[axis] = 0;
        }
    }
    program.result = visit(source, strides);
}

bool Collector::stores(const Storage& storage) const {
    return std::ranges::any_of(program.stores, [&](const Program::Store& store) {
        return store.view.storage.get() == &storage;
    });
}

void Collector::note_inlined() const {
    for (const Visited& visited : visited_) {
        if (visited.storage->pending) {
            visited.storage->pending->inlined_before = true;
        }
    }
}

StoragePointer Collector::middle_producer() const {
    std::vector<StoragePointer> producers;
    for (const Visited& visited : visited_) {
        if (visited.storage.get() != policy_.written && visited.storage->pending) {
            producers.push_back(visited.storage);
        }
    }
    return producers.empty() ? nullptr : producers[(producers.size() - 1) / 2];
}

// `strides` are the operand's along the program's axes.
Value Collector::visit(const Operand& operand, const Dims& strides) {
    if (operand.kind == Operand::Kind::scalar) {
        return add_scalar(operand.view.dtype, operand.scalar);
    }
    View view{
        .storage = operand.view.storage,
        .dtype = operand.view.dtype,
        .layout = {
            .offset = operand.view.layout.offset, .shape = program.shape, .strides = strides}};
    if (view.storage && view.storage->pending) {
        return visit_pending(view);
    }
    // A lone element that is only on the host travels as an argument, without an upload.
    if (view.storage && !view.storage->device_valid && !view.storage->verdict &&
        is_one_element(view.layout) && !varies_between_replays(*view.storage)) {
        Scalar scalar;
        std::memcpy(scalar.bytes.data(), view.storage->host_side() + view.bytes().begin,
                    view.dtype.item_bytes());
        return add_scalar(view.dtype, scalar);
    }
    return add_load(std::move(view));
}

Value Collector::visit_pending(const View& view) {
    const Expression& expression = *view.storage->pending;
    const std::optional<Dims> walkers = match_axes(expression.shape, view.layout);
    if (!walkers || view.dtype != expression.loop->output) {
        blocker = view.storage;
        return {};
    }
    for (const Visited& visited : visited_) {
        if (visited.storage == view.storage && visited.strides == view.layout.strides) {
            return visited.value;
        }
    }
    const bool broadcast = !view.covers_storage();
    const bool storable = policy_.can_store && !broadcast;
    const bool written = view.storage.get() == policy_.written;
    // A value that is wanted a second time will probably be wanted a third.
    const bool reused = expression.inlined_before && expression.weight.cost > 0 && !written;
    if ((broadcast && expression.weight.cost > most_broadcast_cost) || (reused && !storable)) {
        blocker = view.storage;
        return {};
    }

    std::vector<Value> arguments;
    for (const Operand& operand : expression.operands) {
        Dims strides(program.shape.size());
        for (size_t axis = 0; axis < walkers->size(); ++axis) {
            if ((*walkers)[axis] >= 0) {
                strides[(*walkers)[axis]] = operand.view.layout.strides[axis];
            }
        }
        arguments.push_back(visit(operand, strides));
        if (blocker) {
            return {};
        }
    }
    const Value value{.kind = Value::Kind::step,
                      .index = static_cast<uint32_t>(program.steps.size())};
    program.steps.push_back({.loop = expression.loop, .first_argument = program.arguments.size()});
    program.arguments.insert(program.arguments.end(), arguments.begin(), arguments.end());
    visited_.push_back({.storage = view.storage, .strides = view.layout.strides, .value = value});
    if (storable && !written && !stores(*view.storage) && should_store(view.storage)) {
        program.stores.push_back({.view = view, .value = value});
    }
    return value;
}

bool Collector::should_store(const StoragePointer& storage) const {
    if (std::ranges::find(policy_.must_store, storage) != policy_.must_store.end()) {
        return true;
    }
    if (storage->pending->inlined_before) {
        return storage->arrays > 0 || storage->readers.size() > 1;
    }
    return storage->arrays > 0 && storage.get() != policy_.argument;
}

Value Collector::add_load(View view) {
    const auto same = std::ranges::find_if(program.loads, [&](const Program::Load& load) {
        return load.view.storage == view.storage && load.view.dtype == view.dtype &&
               load.view.layout == view.layout;
    });
    const Value value{.kind = Value::Kind::load,
                      .index = static_cast<uint32_t>(same - program.loads.begin())};
    if (same == program.loads.end()) {
        program.loads.push_back({.view = std::move(view)});
    }
    return value;
}

// Equal scalars stay apart, or the kernel would depend on their values.
Value Collector::add_scalar(DType dtype, const Scalar& scalar) {
    program.scalars.push_back({.dtype = dtype, .scalar = scalar});
    return {.kind = Value::Kind::scalar,
            .index = static_cast<uint32_t>(program.scalars.size() - 1)};
}

}  // namespace grilly
