#include "plans/observer.h"

#include "graph/elementwise.h"
#include "host/host.h"
#include "launch/launch.h"

namespace grilly {
namespace {

// An array, or else a NumPy scalar. Positions have no value to give.
py::object to_python(const Operand& operand) {
    if (operand.kind == Operand::Kind::scalar) {
        return scalar_to_host(operand.view.dtype, operand.scalar)[py::tuple()];
    }
    return operand.view.storage ? new_array(operand.view) : py::none();
}

// A user's kernel may have the name of any operation.
py::str kernel_name(const std::string& name) { return "kernel " + name; }

}  // namespace

bool is_observed() { return dynamic_cast<Observer*>(Listener::current()) != nullptr; }

py::tuple locate(py::handle array) {
    note_escape();
    const View& view = expect_array(array).view;
    Storage& storage = *view.storage;
    const std::byte* shared = storage.is_reached_by_numpy() ? storage.host : nullptr;
    return py::make_tuple(storage.serial, storage.size_bytes, view.first_byte(),
                          to_tuple(view.layout.shape), to_tuple(view.layout.strides),
                          view.dtype.object(), reinterpret_cast<uintptr_t>(shared));
}

Observer::Observer(py::object receiver, const py::iterable& whole)
    : receiver_(std::move(receiver)) {
    for (const py::handle name : whole) {
        whole_.insert(name.cast<std::string>());
    }
}

bool Observer::looks_inside(const std::string& primitive) const {
    return !whole_.contains(primitive) || (outer_ != nullptr && outer_->looks_inside(primitive));
}

void Observer::start() {
    if (scope_) {
        throw std::runtime_error("observe: this observer is listening already");
    }
    note_escape();
    outer_ = dynamic_cast<Observer*>(current());
    scope_.emplace(receiver_.is_none() ? nullptr : this);
    if (!receiver_.is_none()) {
        others_.emplace();
    }
}

void Observer::stop() {
    scope_.reset();
    if (!others_) {
        return;
    }
    py::set memories;
    for (const uint64_t serial : others_->used()) {
        memories.add(serial);
    }
    others_.reset();
    if (!memories.empty()) {
        receiver_.attr("missed")(memories);
    }
}

// Outer observers hear of a result before it is used, and of a write after its target was saved.
void Observer::tell_computed(py::handle name, const py::tuple& arguments, py::handle result) {
    if (outer_ != nullptr) {
        outer_->tell_computed(name, arguments, result);
    }
    const Scope inside(outer_);
    receiver_.attr("computed")(name, arguments, result);
}

void Observer::tell_writing(py::handle name, const py::tuple& arguments, const py::tuple& targets) {
    {
        const Scope inside(outer_);
        receiver_.attr("writing")(name, arguments, targets);
    }
    if (outer_ != nullptr) {
        outer_->tell_writing(name, arguments, targets);
    }
}

void Observer::mapped(const Loop& loop, std::span<const Operand> operands, const View& result) {
    const py::tuple arguments(operands.size());
    for (size_t at = 0; at < operands.size(); ++at) {
        arguments[at] = to_python(operands[at]);
    }
    const bool is_users = py::len(loop.definition.attr("definitions")) > 0;
    tell_computed(is_users ? kernel_name(loop.name) : py::str(loop.name), arguments,
                  new_array(result));
}

// `x += y` is told as a sum and an assignment. The sum stays pending unless it is wanted.
void Observer::storing(const View& target, const Loop* loop, std::span<const Operand> operands) {
    Operand source = operands.front();
    if (loop != nullptr) {
        const Scope listening(this);
        source = Operand::of(evaluate_loop(target.storage->context, *loop, target.layout.shape,
                                           {operands.begin(), operands.end()}));
    }
    const py::object array = new_array(target);
    tell_writing(py::str("assign"), py::make_tuple(array, to_python(source)),
                 py::make_tuple(array));
}

void Observer::launching(const KernelCall& call) {
    py::list reads;
    py::list targets;
    for (const Argument& argument : call.arguments) {
        if (argument.view != nullptr && argument.kind <= Field::Kind::in_out) {
            const py::object array = new_array(*argument.view);
            if (argument.kind != Field::Kind::output) {
                reads.append(array);
            }
            if (argument.kind != Field::Kind::input) {
                targets.append(array);
            }
        }
    }
    if (call.source != nullptr) {
        reads.append(new_array(*call.source));
    }
    tell_writing(kernel_name(call.kernel->name), py::tuple(reads), py::tuple(targets));
}

void Observer::calling(const PrimitiveCall& call) {
    if (!call.written.empty()) {
        tell_writing(call.primitive.attr("__name__"), call.arguments, call.written);
    }
}

void Observer::called(const PrimitiveCall& call, py::handle result) {
    if (!result.is_none()) {
        tell_computed(call.primitive.attr("__name__"), call.arguments, result);
    }
}

void Observer::reading(const View& view, bool exposed) {
    {
        const Scope inside(outer_);
        receiver_.attr("reading")(new_array(view), exposed);
    }
    if (outer_ != nullptr) {
        outer_->reading(view, exposed);
    }
}

}  // namespace grilly
