#include "host/moves.h"

#include "host/at_hand.h"

namespace grilly {
namespace {

bool fits_beside(const View& part, const View& first, size_t axis) {
    const Dims& shape = part.layout.shape;
    if (part.dtype != first.dtype || &part.storage->context != &first.storage->context ||
        shape.size() != first.layout.shape.size()) {
        return false;
    }
    for (size_t other = 0; other < shape.size(); ++other) {
        if (other != axis && shape[other] != first.layout.shape[other]) {
            return false;
        }
    }
    return true;
}

// NumPy makes objects of larger integers.
bool is_plain_real(PyObject* object) {
    int overflow = 0;
    if (PyLong_CheckExact(object)) {
        PyLong_AsLongLongAndOverflow(object, &overflow);
    }
    return at_hand::is_python_number(object) && overflow == 0;
}

bool stacks_on(PyObject* part, const View& model) {
    const ArrayObject* array = as_array(part);
    if (array == nullptr) {
        return model.layout.shape.empty() && model.dtype.descriptor()->type_num == NPY_DOUBLE &&
               is_plain_real(part);
    }
    const View& view = array->view;
    return at_hand::is_tiny(view) && view.dtype == model.dtype &&
           &view.storage->context == &model.storage->context &&
           view.layout.shape == model.layout.shape && at_hand::leads_to_c_order(view.layout);
}

}  // namespace

bool assign_directly(const View& target, py::handle value) {
    Storage& storage = *target.storage;
    if (!at_hand::is_tiny(target) || !at_hand::may_write(storage) ||
        !at_hand::may_compute(storage.context)) {
        return false;
    }
    Scalar number;
    strided::Elements source = at_hand::elements_of(number, target.dtype);
    if (const ArrayObject* array = as_array(value)) {
        const View& view = array->view;
        // x[s] += y ends by assigning x[s] to itself.
        if (view.storage == target.storage && view.dtype == target.dtype &&
            view.layout == target.layout) {
            return true;
        }
        const Dims& shape = target.layout.shape;
        if (view.dtype != target.dtype || !view.storage->is_on_host() ||
            &view.storage->context != &storage.context ||
            !(view.layout.shape.empty() || view.layout.shape == shape ||
              view.layout.broadcast_to(shape))) {
            return false;
        }
        source = at_hand::elements_of(view);
    } else if (at_hand::is_python_number(value) || DType::of_scalar(value)) {
        number = Scalar::pack(target.dtype, value);
    } else {
        return false;
    }
    const Loop& loop = copy_loop(target.dtype);
    storage.wrote_host();
    ++engine().counters.host_ops;
    return strided::run(loop, at_hand::elements_of(target), false, {&source, 1});
}

py::object copy_directly(const View& view) {
    Context& context = view.storage->context;
    if (!at_hand::is_tiny(view) || !at_hand::leads_to_c_order(view.layout) ||
        !at_hand::may_compute(context)) {
        return {};
    }
    const Loop& loop = copy_loop(view.dtype);
    py::object result = at_hand::new_on_host(context, view.layout.shape, view.dtype);
    const strided::Elements source = at_hand::elements_of(view);
    strided::run(loop, at_hand::elements_of(as_array(result)->view), true, {&source, 1});
    ++engine().counters.host_ops;
    return result;
}

py::object join_directly(std::span<PyObject* const> parts, size_t axis) {
    const View& first = expect_array(parts.front()).view;
    Context& context = first.storage->context;
    if (!at_hand::may_compute(context)) {
        return {};
    }
    const Loop& loop = copy_loop(first.dtype);
    Dims shape = first.layout.shape;
    shape[axis] = 0;
    int64_t size = 0;
    for (PyObject* part : parts) {
        const ArrayObject* array = as_array(part);
        if (array == nullptr || !at_hand::is_tiny(array->view) ||
            !fits_beside(array->view, first, axis) ||
            !at_hand::leads_to_c_order(array->view.layout)) {
            return {};
        }
        shape[axis] += array->view.layout.shape[axis];
        size += array->view.layout.size();
    }
    if (size > tiny_elements) {
        return {};
    }
    py::object result = at_hand::new_on_host(context, shape, first.dtype);
    const View& whole = as_array(result)->view;
    Layout place = whole.layout;
    for (PyObject* part : parts) {
        const strided::Elements source = at_hand::elements_of(as_array(part)->view);
        place.shape[axis] = source.layout->shape[axis];
        const strided::Elements target{.first = at_hand::address_of(whole, place.offset),
                                       .dtype = whole.dtype,
                                       .layout = &place};
        strided::run(loop, target, true, {&source, 1});
        place.offset += place.shape[axis] * place.strides[axis];
    }
    ++engine().counters.host_ops;
    return result;
}

py::object stack_directly(std::span<PyObject* const> parts) {
    const auto found = std::ranges::find_if_not(parts, at_hand::is_python_number);
    const ArrayObject* array = found != parts.end() ? as_array(*found) : nullptr;
    if (array == nullptr || !at_hand::is_tiny(array->view)) {
        return {};
    }
    const View& model = array->view;
    Context& context = model.storage->context;
    const Loop& loop = copy_loop(model.dtype);
    const auto count = static_cast<int64_t>(parts.size());
    if (!at_hand::may_compute(context) || count * model.layout.size() > tiny_elements ||
        !std::ranges::all_of(parts, [&](PyObject* part) { return stacks_on(part, model); })) {
        return {};
    }
    Dims shape(1, count);
    for (const int64_t extent : model.layout.shape) {
        shape.push_back(extent);
    }
    py::object result = at_hand::new_on_host(context, shape, model.dtype);
    const Layout row = Layout::contiguous(model.layout.shape);
    strided::Elements target = at_hand::elements_of(as_array(result)->view);
    target.layout = &row;
    for (PyObject* part : parts) {
        const ArrayObject* given = as_array(part);
        Scalar number = given != nullptr ? Scalar() : Scalar::pack(model.dtype, part);
        const strided::Elements source = given != nullptr
                                             ? at_hand::elements_of(given->view)
                                             : at_hand::elements_of(number, model.dtype);
        strided::run(loop, target, true, {&source, 1});
        target.first += row.size() * model.dtype.item_bytes();
    }
    ++engine().counters.host_ops;
    return result;
}

}  // namespace grilly
