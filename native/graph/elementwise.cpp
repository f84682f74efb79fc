#include "graph/elementwise.h"

#include "graph/fusion.h"
#include "graph/writes.h"
#include "host/host.h"
#include "host/tiny.h"
#include "plans/listener.h"
#include "storage/placement.h"

namespace grilly {
namespace {

bool belongs_on_host(Context& context, const Loop& loop, const Dims& shape,
                     std::span<const Operand> operands, const View* target) {
    if (!loop.has_host_form) {
        engine().check_not_forked();
        return false;
    }
    std::array<const View*, most_operands> reads{};
    size_t count = 0;
    for (const Operand& operand : operands) {
        if (operand.kind == Operand::Kind::positions) {
            return false;
        }
        if (operand.view.storage) {
            reads.at(count++) = &operand.view;
        }
    }
    return runs_on_host(context, {.name = loop.name,
                                  .elements = Layout{.shape = shape}.size(),
                                  .reads = std::span(reads).first(count),
                                  .write = target,
                                  .cost = std::max(loop.cost, 1),
                                  .launch_bytes = plain_launch_bytes});
}

void run_on_host(const View& target, const Loop& loop, std::span<const Operand> operands) {
    if (run_inner_loop(target, loop, operands)) {
        return;
    }
    const py::tuple arguments(operands.size() + 2);
    arguments[0] = loop.definition;
    for (size_t index = 0; index < operands.size(); ++index) {
        const Operand& operand = operands[index];
        arguments[index + 2] = operand.view.storage
                                   ? read_host(operand.view)
                                   : scalar_to_host(operand.view.dtype, operand.scalar);
    }
    arguments[1] = write_host(target);
    owned(PyObject_Call(engine().hooks.run_on_host.ptr(), arguments.ptr(), nullptr));
}

void broadcast(Layout& layout, const Dims& shape) {
    std::optional<Layout> result = layout.broadcast_to(shape);
    if (!result) {
        throw py::value_error("could not broadcast an array of shape " + to_string(layout.shape) +
                              " into shape " + to_string(shape));
    }
    layout = std::move(*result);
}

void broadcast_all(std::span<Operand> operands, const Dims& shape) {
    for (Operand& operand : operands) {
        broadcast(operand.view.layout, shape);
    }
}

bool is_plainly_in_c_order(const Operand& operand) {
    return std::ranges::is_sorted(operand.view.layout.strides, std::greater{},
                                  [](int64_t stride) { return std::abs(stride); });
}

Listener::Scope announce_store(const View& target, const Loop* loop,
                               std::span<const Operand> operands) {
    if (Listener* listener = Listener::current()) {
        const Listener::Scope muted(nullptr);
        listener->storing(target, loop, operands);
    }
    return Listener::Scope(nullptr);
}

// With the strides that a broadcast operand of the same mapping has.
View normalized(View target) {
    broadcast(target.layout, Dims(target.layout.shape));
    return target;
}

}  // namespace

View evaluate_loop(Context& context, const Loop& loop, const Dims& shape,
                   Vector<Operand> operands) {
    check_shape(shape, loop.output.item_bytes());
    broadcast_all(operands, shape);
    if (Listener* listener = Listener::current()) {
        const Listener::Scope muted(nullptr);
        View result = evaluate_loop(context, loop, shape, operands);
        listener->mapped(loop, operands, result);
        return result;
    }
    if (Layout{.shape = shape}.size() == 0) {
        return View::allocate(context, shape, loop.output);
    }
    if (!belongs_on_host(context, loop, shape, operands, nullptr)) {
        return compute(context, loop, shape, std::move(operands));
    }
    View result = View::allocate(context, shape, loop.output);
    run_on_host(result, loop, operands);
    return result;
}

View evaluate_in_order(Context& context, const Loop& loop, const Dims& shape,
                       Vector<Operand> operands) {
    std::optional<Dims> order;
    if (shape.size() > 1 && !std::ranges::all_of(operands, is_plainly_in_c_order)) {
        broadcast_all(operands, shape);
        Vector<const Layout*> layouts;
        layouts.reserve(operands.size());
        for (const Operand& operand : operands) {
            layouts.push_back(&operand.view.layout);
        }
        order = memory_order(layouts);
    }
    if (!order) {
        return evaluate_loop(context, loop, shape, std::move(operands));
    }
    for (Operand& operand : operands) {
        operand.view.layout = operand.view.layout.permuted(*order);
    }
    const Dims ordered_shape = operands.front().view.layout.shape;
    View result = evaluate_loop(context, loop, ordered_shape, std::move(operands));
    Dims back(shape.size());
    for (size_t place = 0; place < back.size(); ++place) {
        back[(*order)[place]] = static_cast<int64_t>(place);
    }
    result.layout = result.layout.permuted(back);
    return result;
}

void evaluate_loop_into(const View& target, const Loop& loop, Vector<Operand> operands) {
    Context& context = target.storage->context;
    const Dims& shape = target.layout.shape;
    broadcast_all(operands, shape);
    if (target.layout.size() == 0) {
        return;
    }
    const Listener::Scope muted = announce_store(target, &loop, operands);
    if (belongs_on_host(context, loop, shape, operands, &target)) {
        run_on_host(target, loop, operands);
        return;
    }
    const Storage* argument = operands.back().view.storage.get();
    const bool waits = may_wait(operands);
    store(normalized(target), Operand::of(defer(context, loop, shape, std::move(operands))),
          argument, waits);
}

void copy_into(const View& target, Operand source) {
    const Dims& shape = target.layout.shape;
    broadcast(source.view.layout, shape);
    const View destination = normalized(target);
    // x[s] += y ends by assigning x[s] to itself.
    const bool onto_itself = source.view.storage == target.storage &&
                             source.view.dtype == target.dtype &&
                             source.view.layout == destination.layout;
    if (onto_itself || target.layout.size() == 0) {
        return;
    }
    const Listener::Scope muted = announce_store(target, nullptr, {&source, 1});
    const Loop& loop = copy_loop(target.dtype);
    if (belongs_on_host(target.storage->context, loop, shape, {&source, 1}, &target)) {
        run_on_host(target, loop, {&source, 1});
        return;
    }
    const Storage* argument = source.view.storage.get();
    const bool waits = may_wait({&source, 1});
    store(destination, std::move(source), argument, waits);
}

void evaluate_views(std::span<const View> views) {
    if (Listener* listener = Listener::current()) {
        listener->evaluating(views);
    }
    Vector<StoragePointer> pending;
    for (const View& view : views) {
        if (view.storage->pending) {
            pending.push_back(view.storage);
        }
    }
    materialize_together(std::move(pending));
}

}  // namespace grilly
