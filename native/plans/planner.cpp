#include "plans/planner.h"

namespace grilly {
namespace {

// Beyond these, Python's share of the time is small, and the plan is large.
constexpr size_t most_steps = 1024;
constexpr int64_t most_host_data_bytes = 1024;

}  // namespace

Planner::Planner(const CallKey& key) : key_(key) {
    for (size_t argument = 0; argument < key.arrays.size(); ++argument) {
        const View& view = key.arrays[argument]->view;
        const Span bytes = view.bytes();
        if (const auto found = known_.find(view.storage.get()); found != known_.end()) {
            Span& reach = found->second.reach;
            if (bytes.size() > 0) {
                reach = reach.size() == 0 ? bytes
                                          : Span{.begin = std::min(reach.begin, bytes.begin),
                                                 .end = std::max(reach.end, bytes.end)};
            }
        } else {
            Known& known = add_slot(view.storage);
            known.reach = bytes;
            plan_.inputs.push_back(
                {.slot = known.slot, .argument = argument, .first_byte = view.first_byte()});
        }
    }
}

Planner::Known& Planner::add_slot(const StoragePointer& storage) {
    last_steps_.push_back(plan_.steps.size());
    return known_[storage.get()] = {.storage = storage->watch(),
                                    .slot = plan_.slot_count++,
                                    .reach = storage->all_bytes()};
}

size_t Planner::use(const View& view, bool is_written) {
    if (!view.storage) {
        return Place::no_slot;
    }
    Known* known = &known_[view.storage.get()];
    if (known->storage.expired()) {
        known = &add_slot(view.storage);
        known->is_constant = true;
        plan_.constants.push_back({.slot = known->slot, .storage = view.storage});
    }
    const bool came_unheard = known->is_constant && view.storage->serial >= first_serial_;
    if (came_unheard || (known->is_constant && is_written) ||
        !known->reach.contains(view.bytes())) {
        escaped();
    }
    last_steps_[known->slot] = plan_.steps.size();
    return known->slot;
}

void Planner::add_operand(Plan::Step& step, Operand operand, bool is_written) {
    step.slots.push_back(use(operand.view, is_written));
    operand.view.storage = nullptr;
    step.operands.push_back(std::move(operand));
}

void Planner::add_step(Plan::Step step) {
    is_spoiled_ = is_spoiled_ || plan_.steps.size() == most_steps;
    if (!is_spoiled_) {
        plan_.steps.push_back(std::move(step));
    }
}

void Planner::mapped(const Loop& loop, std::span<const Operand> operands, const View& result) {
    Plan::Step step{.action = Plan::Map{.context = &result.storage->context,
                                        .loop = &loop,
                                        .shape = result.layout.shape}};
    for (const Operand& operand : operands) {
        add_operand(step, operand);
    }
    step.first_result = add_slot(result.storage).slot;
    add_step(std::move(step));
}

void Planner::storing(const View& target, const Loop* loop, std::span<const Operand> operands) {
    Plan::Step step{.action = Plan::Store{.loop = loop}};
    for (const Operand& operand : operands) {
        add_operand(step, operand);
    }
    add_operand(step, Operand::of(target), true);
    add_step(std::move(step));
}

void Planner::defining(const View& result, const Form& form, std::span<const Operand> operands) {
    Plan::Step step{.action = Plan::Define{.form = form}};
    for (const Operand& operand : operands) {
        add_operand(step, operand);
    }
    add_operand(step, Operand::of(result), true);
    add_step(std::move(step));
}

void Planner::launching(const KernelCall& call) {
    Plan::Launch launch{.kernel = call.kernel->without_fields(), .call = call};
    Plan::Step step;
    launch.call.for_each_view([&](const View*& view) { add_operand(step, Operand::of(*view)); });
    for (Argument& argument : launch.call.arguments) {
        if (argument.view != nullptr) {
            use(*argument.view, argument.kind != Field::Kind::input);
            argument.object = py::object();
        }
    }
    step.action = std::move(launch);
    add_step(std::move(step));
}

void Planner::called(const PrimitiveCall& call, py::handle result) {
    for (const py::handle array : call.written) {
        use(as_array(array)->view, true);
    }
    Plan::Step step{
        .action = Plan::Call{.primitive = py::reinterpret_borrow<py::object>(call.primitive),
                             .arguments = describe(call.arguments, false)},
        .first_result = plan_.slot_count};
    PyObject* const lone = result.ptr();
    for (PyObject* item : is_container(result) ? items_of(result) : std::span(&lone, 1)) {
        if (const ArrayObject* array = as_array(item)) {
            add_slot(array->view.storage);
        }
    }
    add_step(std::move(step));
}

void Planner::allocated(const View& view, bool holds_host_data) {
    Storage& storage = *view.storage;
    Plan::Allocate action{.context = &storage.context, .size_bytes = storage.size_bytes};
    if (holds_host_data && storage.size_bytes > most_host_data_bytes) {
        escaped();
    } else if (holds_host_data) {
        action.host_data.assign(storage.host_side(), storage.host_side() + storage.size_bytes);
    }
    const size_t slot = add_slot(view.storage).slot;
    add_step({.action = std::move(action), .first_result = slot});
}

void Planner::evaluating(std::span<const View> views) {
    Plan::Step step{.action = Plan::Evaluate{}};
    for (const View& view : views) {
        add_operand(step, Operand::of(view));
    }
    add_step(std::move(step));
}

Pattern Planner::describe(py::handle value, bool is_result) {
    if (ArrayObject* array = as_array(value)) {
        const auto found = std::ranges::find(key_.arrays, array);
        if (found != key_.arrays.end()) {
            return {.kind = Pattern::Kind::argument,
                    .argument = static_cast<size_t>(found - key_.arrays.begin())};
        }
        return {.kind = Pattern::Kind::view,
                .place = {.slot = use(array->view, is_result && array->writable),
                          .dtype = array->view.dtype,
                          .layout = array->view.layout},
                .writable = array->writable,
                .scalar = array->scalar};
    }
    PyObject* const object = value.ptr();
    const CallKey alone({&object, 1}, nullptr);
    if (is_container(value) && (!alone.arrays.empty() || !PyTuple_Check(object) || is_result)) {
        if (!PyTuple_CheckExact(object) && PyTuple_Check(object) && !py::hasattr(value, "_make")) {
            escaped();
        }
        Pattern pattern{.kind = Pattern::Kind::container, .object = py::type::of(value)};
        for (PyObject* item : items_of(value)) {
            pattern.items.push_back(describe(item, is_result));
        }
        return pattern;
    }
    // Whoever gets a result may change it, and any other object may hide an array.
    const bool is_small_table =
        PyArray_CheckExact(object) &&
        PyArray_NBYTES(reinterpret_cast<PyArrayObject*>(object)) <= most_host_data_bytes;
    if (!alone.is_complete && (is_result || !is_small_table)) {
        escaped();
    }
    return {.object = py::reinterpret_borrow<py::object>(value)};
}

std::shared_ptr<const Plan> Planner::finish(py::handle result) {
    if (!is_spoiled_) {
        plan_.result = describe(result, true);
    }
    if (is_spoiled_) {
        return nullptr;
    }
    for (size_t slot = 0; slot < plan_.slot_count; ++slot) {
        if (last_steps_[slot] < plan_.steps.size()) {
            plan_.steps[last_steps_[slot]].last_uses.push_back(slot);
        }
    }
    return std::make_shared<const Plan>(std::move(plan_));
}

}  // namespace grilly
