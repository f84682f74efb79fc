#include "graph/masking.h"

#include "graph/elementwise.h"
#include "graph/equality.h"
#include "graph/fusion.h"
#include "plans/listener.h"
#include "storage/placement.h"

namespace grilly {
namespace {

// Each operation also computes the elements that are not selected, which may be nearly all. After
// this many, a wait is the lesser cost.
constexpr int deepest_selection = 32;

// Whoever shares an array's memory can change it at any moment.
bool can_stay_pending(const View& view) { return !view.storage->is_shared(); }

// The host needs no wait to count.
bool is_better_masked_on_host(const Masked& masked) {
    const auto is_there = [](const View& view) { return view.storage->host_valid(view.bytes()); };
    return allows_tiny_host_work(masked.values.storage->context) &&
           (engine().habits.is_bound_by_waits() ||
            (masked.values.layout.size() <= tiny_elements && is_there(masked.values) &&
             is_there(masked.mask)));
}

bool can_mask_later(const Masked& masked) {
    const Context& context = masked.values.storage->context;
    return allows_selections(context) && &masked.mask.storage->context == &context &&
           masked.values.layout.size() > 0 && can_stay_pending(masked.values) &&
           can_stay_pending(masked.mask) && masked.values.layout.has_distinct_elements();
}

bool is_usable(const Selection& selection) {
    return !selection.mask->is_counted &&
           belongs_with_current_recording(*selection.array.view.storage);
}

// Whether both would have the same length, along the same axis.
bool select_alike(const Masked& left, const Masked& right) {
    return left.axis == right.axis && left.axes_after() == right.axes_after() &&
           same_value(left.mask, right.mask);
}

// With an axis for each that follows it in the array, so that it broadcasts to that.
View spread_mask(const Masked& masked) {
    View mask = masked.mask;
    for (size_t count = masked.axes_after(); count > 0; --count) {
        mask.layout.shape.push_back(1);
        mask.layout.strides.push_back(0);
    }
    return mask;
}

void store_where(const Masked& target, View values) {
    static Operation& where = operation_named("where");
    const DType dtype = target.values.dtype;
    if (values.dtype != dtype) {
        values = pending_copy(std::move(values), dtype);
    }
    const std::array types{OperandType{.dtype = target.mask.dtype}, OperandType{.dtype = dtype},
                           OperandType{.dtype = dtype}};
    evaluate_loop_into(target.values, where.loop_for(types, true),
                       {Operand::of(spread_mask(target)), Operand::of(std::move(values)),
                        Operand::of(target.values)});
}

}  // namespace

bool allows_selections(const Context& context) {
    return !context.is_cpu() && engine().options.fusion && !engine().inherited_vulkan &&
           Listener::current() == nullptr && !traps_errors();
}

py::object select_later(const Masked& source) {
    if (is_better_masked_on_host(source) || !can_mask_later(source)) {
        return {};
    }
    limit_selections();
    auto mask = std::make_shared<MaskCopy>(source.mask);
    return new_selection(pending_copy(source.values, source.values.dtype), std::move(mask),
                         source.axis, 0);
}

py::object map_selections(const Loop& loop, std::span<const py::handle> objects,
                          Vector<Operand> operands) {
    const auto first = std::ranges::find_if(objects, is_selection);
    if (first == objects.end()) {
        return {};
    }
    const Selection& leader = *peek_at(first->ptr()).selection;
    const Masked model = leader.masked();
    Context& context = model.values.storage->context;
    // A user's GLSL may never end on the elements that the mask was there to keep from it.
    if (!allows_selections(context) || !loop.has_host_form) {
        return {};
    }
    std::optional<Dims> shape = model.values.layout.shape;
    int depth = 0;
    for (size_t index = 0; index < objects.size(); ++index) {
        const View& view = operands[index].view;
        bool fits = view.layout.shape.size() <= model.axes_after() &&
                    (!view.storage || can_stay_pending(view));
        if (is_selection(objects[index])) {
            const Selection& selection = *peek_at(objects[index].ptr()).selection;
            fits = is_usable(selection) && select_alike(model, selection.masked());
            depth = std::max(depth, selection.depth + 1);
        }
        shape = broadcast_shapes(*shape, view.layout.shape);
        if (!fits || !shape) {
            return {};
        }
    }
    if (depth > deepest_selection || Layout{.shape = *shape}.size() == 0) {
        return {};
    }
    for (size_t index = 0; index < objects.size(); ++index) {
        Layout& layout = operands[index].view.layout;
        layout = layout.broadcast_to(*shape).value_or(Layout{});
        if (is_selection(objects[index])) {
            peek_at(objects[index].ptr()).selection->mask = leader.mask;
        }
    }
    // Never on the host, where NumPy would warn of the elements that are not selected.
    return new_selection(defer(context, loop, *shape, std::move(operands)), leader.mask,
                         leader.axis, depth);
}

py::object convert_selection(py::handle array, DType dtype) {
    if (!is_selection(array)) {
        return {};
    }
    limit_selections();
    return map_selections(copy_loop(dtype), {&array, 1}, {Operand::of(peek_at(array.ptr()).view)});
}

bool overwrite_selection(ArrayObject& target, const ArrayObject& result) {
    if (result.view.layout.shape != target.view.layout.shape) {
        return false;
    }
    rebind(target, pending_copy(result.view, target.view.dtype));
    target.selection->depth = result.selection->depth;
    return true;
}

bool assign_selection(const Masked& target, ArrayObject& value) {
    Selection& selection = *value.selection;
    View values = value.view;
    const DType dtype = target.values.dtype;
    const Dims& shape = target.values.layout.shape;
    // Python warns of imaginary parts that are lost.
    if (!can_mask_later(target) || !is_usable(selection) ||
        !select_alike(target, selection.masked()) || !values.layout.broadcast_to(shape) ||
        (values.dtype.kind() == 'c' && dtype.kind() != 'c')) {
        return false;
    }
    // The value is nearly always dropped next, so it should not be stored for the write's sake.
    // Its mask can be read from the key, and its elements from the target.
    selection.mask = std::make_shared<MaskCopy>(target.mask);
    if (values.dtype != dtype || values.layout.shape != shape || target.values.storage->verdict) {
        store_where(target, std::move(values));
        return true;
    }
    rebind(value, View::allocate(values.storage->context, shape, dtype));
    try {
        store_where(target, values);
        values = pending_copy(target.values, dtype);
    } catch (...) {
        rebind(value, std::move(values));
        throw;
    }
    rebind(value, std::move(values));
    return true;
}

}  // namespace grilly
