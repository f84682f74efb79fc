#include "plans/plan.h"

#include <cstring>

#include "graph/elementwise.h"
#include "graph/fusion.h"
#include "plans/call_key.h"
#include "plans/listener.h"

namespace grilly {
namespace {

// One run of a plan.
class Run {
  public:
    Run(const Plan& plan, std::span<ArrayObject* const> arguments)
        : arguments_(arguments), slots_(plan.slot_count) {
        for (const Plan::Input& input : plan.inputs) {
            const View& view = arguments[input.argument]->view;
            fill(input.slot, view.storage);
            slots_[input.slot].shift_bytes = view.first_byte() - input.first_byte;
        }
        for (const Plan::Constant& constant : plan.constants) {
            fill(constant.slot, constant.storage.lock());
        }
    }
    ~Run() {
        for (size_t slot = 0; slot < slots_.size(); ++slot) {
            release(slot);
        }
    }
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;

    void take(const Plan::Step& step) {
        std::visit([&](const auto& action) { take(step, action); }, step.action);
        for (const size_t slot : step.last_uses) {
            release(slot);
        }
    }

    [[nodiscard]] py::object build(const Pattern& pattern) const {
        if (pattern.kind == Pattern::Kind::constant) {
            return pattern.object;
        }
        if (pattern.kind == Pattern::Kind::argument) {
            return py::reinterpret_borrow<py::object>(&arguments_[pattern.argument]->base);
        }
        if (pattern.kind == Pattern::Kind::view) {
            View view{.dtype = pattern.place.dtype, .layout = pattern.place.layout};
            move_to(view, pattern.place.slot);
            py::object array = new_array(std::move(view), pattern.writable);
            as_array(array)->scalar = pattern.scalar;
            return array;
        }
        py::tuple items(pattern.items.size());
        for (size_t at = 0; at < pattern.items.size(); ++at) {
            PyTuple_SET_ITEM(items.ptr(), at, build(pattern.items[at]).release().ptr());
        }
        return make_container(pattern.object, std::move(items));
    }

  private:
    struct Slot {
        StoragePointer storage;
        int64_t shift_bytes = 0;
    };

    // Fusion counts a slot as it would count the Python variable.
    void fill(size_t slot, StoragePointer storage) {
        ++storage->arrays;
        slots_[slot].storage = std::move(storage);
    }

    void release(size_t slot) {
        if (const StoragePointer storage = std::move(slots_[slot].storage)) {
            --storage->arrays;
            storage->update_orphan_state();
        }
    }

    void move_to(View& view, size_t slot) const {
        if (slot != Place::no_slot) {
            view.storage = slots_[slot].storage;
            view.layout.offset += slots_[slot].shift_bytes / view.dtype.item_bytes();
        }
    }

    [[nodiscard]] Vector<Operand> operands_of(const Plan::Step& step) const {
        Vector<Operand> operands = step.operands;
        for (size_t at = 0; at < operands.size(); ++at) {
            move_to(operands[at].view, step.slots[at]);
        }
        return operands;
    }

    void take(const Plan::Step& step, const Plan::Allocate& action) {
        const View view{.storage = Storage::make(*action.context, action.size_bytes)};
        if (!action.host_data.empty()) {
            std::memcpy(view.storage->host_side(), action.host_data.data(), action.size_bytes);
            view.storage->wrote_host();
        }
        if (Listener* listener = Listener::current()) {
            listener->allocated(view, !action.host_data.empty());
        }
        fill(step.first_result, view.storage);
    }

    void take(const Plan::Step& step, const Plan::Map& action) {
        const EngineLock lock;
        fill(step.first_result,
             evaluate_loop(*action.context, *action.loop, action.shape, operands_of(step)).storage);
    }

    // The target is the last operand.
    void take(const Plan::Step& step, const Plan::Store& action) {
        const EngineLock lock;
        Vector<Operand> operands = operands_of(step);
        const View target = std::move(operands.back().view);
        operands.pop_back();
        if (action.loop != nullptr) {
            evaluate_loop_into(target, *action.loop, std::move(operands));
        } else {
            copy_into(target, std::move(operands.front()));
        }
    }

    // The result is the last operand.
    void take(const Plan::Step& step, const Plan::Define& action) {
        const EngineLock lock;
        Vector<Operand> operands = operands_of(step);
        const View result = std::move(operands.back().view);
        operands.pop_back();
        define(result, action.form, std::move(operands));
    }

    void take(const Plan::Step& step, const Plan::Launch& action) {
        const EngineLock lock;
        const Vector<Operand> operands = operands_of(step);
        KernelCall call = action.call;
        call.kernel = &action.kernel;
        auto next = operands.begin();
        call.for_each_view([&](const View*& view) { view = &next++->view; });
        launch_kernel(call);
    }

    void take(const Plan::Step& step, const Plan::Evaluate& /*action*/) {
        const EngineLock lock;
        std::vector<View> views;
        for (Operand& operand : operands_of(step)) {
            views.push_back(std::move(operand.view));
        }
        evaluate_views(views);
    }

    void take(const Plan::Step& step, const Plan::Call& action) {
        const py::object result =
            owned(PyObject_Call(action.primitive.ptr(), build(action.arguments).ptr(), nullptr));
        size_t slot = step.first_result;
        PyObject* const lone = result.ptr();
        for (PyObject* item : is_container(result) ? items_of(result) : std::span(&lone, 1)) {
            if (const ArrayObject* array = as_array(item)) {
                fill(slot++, array->view.storage);
            }
        }
    }

    std::span<ArrayObject* const> arguments_;
    std::vector<Slot> slots_;
};

}  // namespace

py::object make_container(py::handle type, py::tuple items) {
    auto* const kind = reinterpret_cast<PyTypeObject*>(type.ptr());
    if (kind == &PyTuple_Type) {
        return items;
    }
    return kind == &PyList_Type ? py::list(items) : type.attr("_make")(items);
}

bool Plan::is_stale() const {
    return std::ranges::any_of(constants, [](const Constant& constant) {
        const StoragePointer storage = constant.storage.lock();
        return !storage || storage->first_array == nullptr;
    });
}

py::object Plan::run(std::span<ArrayObject* const> arguments) const {
    Run run(*this, arguments);
    for (const Step& step : steps) {
        run.take(step);
    }
    return run.build(result);
}

}  // namespace grilly
