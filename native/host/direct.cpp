#include "host/direct.h"

#include "host/at_hand.h"
#include "host/strided.h"

namespace grilly {
namespace {

constexpr size_t most_direct_inputs = strided::most_arrays - 1;

// The elements between each two neighbours in C order, if that is one number.
std::optional<int64_t> even_stride(const Layout& layout) {
    int64_t stride = 1;
    int64_t inner = 1;
    for (size_t axis = layout.shape.size(); axis-- > 0;) {
        if (inner == 1 && layout.shape[axis] > 1) {
            stride = layout.strides[axis];
        } else if (layout.shape[axis] > 1 && layout.strides[axis] != stride * inner) {
            return std::nullopt;
        }
        inner *= layout.shape[axis];
    }
    return stride;
}

bool is_tiny_and_on_host(const View& view) {
    const int64_t size = view.layout.size();
    return size > 0 && size <= tiny_elements && view.storage->is_on_host();
}

// Whether a result that is laid out like it is in C order.
bool leads_to_c_order(const Layout& layout) {
    int64_t outer = INT64_MAX;
    for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
        const int64_t spacing = std::abs(layout.strides[axis]);
        if (layout.shape[axis] > 1 && spacing != 0 && spacing > std::exchange(outer, spacing)) {
            return false;
        }
    }
    return true;
}

strided::Elements elements_of(const View& view) {
    return {.first = at_hand::address_of(view, view.layout.offset),
            .dtype = view.dtype,
            .layout = &view.layout};
}

strided::Elements elements_of(Scalar& number, DType dtype) {
    return {.first = reinterpret_cast<char*>(number.bytes.data()), .dtype = dtype};
}

// The operands of one call.
class DirectCall {
  public:
    // Finds their types, and the shape to which they broadcast.
    bool classify(std::span<const py::handle> objects) {
        for (const py::handle object : objects) {
            OperandType& type = types_[count_++];
            if (const ArrayObject* array = as_array(object)) {
                type.dtype = array->view.dtype;
                if (!admit(array->view)) {
                    return false;
                }
            } else if (at_hand::is_python_number(object)) {
                type.python_type = Py_TYPE(object.ptr());
            } else if (type.dtype = DType::of_scalar(object); !type.dtype) {
                return false;
            }
        }
        return context != nullptr;
    }

    [[nodiscard]] std::span<const OperandType> types() const { return {types_.data(), count_}; }

    // False for an overflow, of which the general path knows what it means for this operation.
    bool read(std::span<const py::handle> objects, const Loop& loop) {
        try {
            for (size_t index = 0; index < count_; ++index) {
                if (const ArrayObject* array = as_array(objects[index])) {
                    inputs_[index] = elements_of(array->view);
                } else {
                    numbers_[index] = Scalar::pack(loop.inputs[index], objects[index]);
                    inputs_[index] = elements_of(numbers_[index], loop.inputs[index]);
                }
            }
        } catch (const py::error_already_set& error) {
            if (!error.matches(PyExc_OverflowError)) {
                throw;
            }
            return false;
        }
        return true;
    }

    [[nodiscard]] bool run(const Loop& loop, const View& target, bool is_new) const {
        const bool ran = strided::run(loop, elements_of(target), is_new, {inputs_.data(), count_});
        engine().counters.host_ops += ran ? 1 : 0;
        return ran;
    }

    Context* context = nullptr;
    const Dims* shape = nullptr;
    bool is_in_c_order = true;

  private:
    bool admit(const View& view) {
        if (!is_tiny_and_on_host(view) ||
            (context != nullptr && context != &view.storage->context)) {
            return false;
        }
        context = &view.storage->context;
        is_in_c_order = is_in_c_order && leads_to_c_order(view.layout);
        const Dims& own = view.layout.shape;
        if (shape == nullptr || shape->empty()) {
            shape = &own;
        } else if (!own.empty() && own != *shape) {
            joined_ = broadcast_shapes(*shape, own);
            if (!joined_ || Layout{.shape = *joined_}.size() > tiny_elements) {
                return false;
            }
            shape = &*joined_;
        }
        return true;
    }

    size_t count_ = 0;
    std::array<OperandType, most_direct_inputs> types_;
    std::array<Scalar, most_direct_inputs> numbers_;
    std::array<strided::Elements, most_direct_inputs> inputs_;
    std::optional<Dims> joined_;
};

py::object new_on_host(Context& context, const Dims& shape, DType dtype) {
    if (shape.empty()) {
        return new_scalar(context, dtype);
    }
    View view = View::allocate(context, shape, dtype);
    view.storage->host_side();
    view.storage->wrote_host();
    return new_array(std::move(view));
}

}  // namespace

py::object apply_directly(Operation& operation, std::span<const py::handle> objects,
                          bool in_place) {
    DirectCall call;
    if (objects.size() > most_direct_inputs || objects.size() != operation.arity ||
        !call.classify(objects) || !at_hand::may_compute(*call.context) ||
        !(in_place || call.is_in_c_order)) {
        return {};
    }
    const Loop& loop = operation.loop_for(call.types(), call.context->float64);
    if (!strided::can_run(loop) || !loop.check.is_none() || !call.read(objects, loop)) {
        return {};
    }
    if (!in_place) {
        py::object result = new_on_host(*call.context, *call.shape, loop.output);
        return call.run(loop, as_array(result)->view, true) ? result : py::object();
    }
    const View& target = expect_array(objects[0]).view;
    if (target.dtype != loop.output || target.layout.shape != *call.shape ||
        !at_hand::may_write(*target.storage)) {
        return {};
    }
    target.storage->wrote_host();
    return call.run(loop, target, false) ? py::reinterpret_borrow<py::object>(objects[0])
                                         : py::object();
}

bool assign_directly(const View& target, py::handle value) {
    Storage& storage = *target.storage;
    if (!is_tiny_and_on_host(target) || !at_hand::may_write(storage) ||
        !at_hand::may_compute(storage.context)) {
        return false;
    }
    Scalar number;
    strided::Elements source = elements_of(number, target.dtype);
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
        source = elements_of(view);
    } else if (at_hand::is_python_number(value) || DType::of_scalar(value)) {
        number = Scalar::pack(target.dtype, value);
    } else {
        return false;
    }
    const Loop& loop = copy_loop(target.dtype);
    storage.wrote_host();
    ++engine().counters.host_ops;
    return strided::run(loop, elements_of(target), false, {&source, 1});
}

py::object copy_directly(const View& view) {
    Context& context = view.storage->context;
    if (view.layout.shape.empty() || !is_tiny_and_on_host(view) || !at_hand::may_compute(context)) {
        return {};
    }
    const Loop& loop = copy_loop(view.dtype);
    py::object result = new_on_host(context, view.layout.shape, view.dtype);
    const strided::Elements source = elements_of(view);
    strided::run(loop, elements_of(as_array(result)->view), true, {&source, 1});
    ++engine().counters.host_ops;
    return result;
}

py::object reduce_directly(Operation& operation, py::handle identity, const View& view) {
    const DType dtype = view.dtype;
    const int64_t item_bytes = dtype.item_bytes();
    // Other dtypes are summed in a wider one.
    const bool is_wide =
        dtype.kind() == 'f' ? item_bytes >= 4 : dtype.kind() == 'i' && item_bytes == 8;
    const std::optional<int64_t> stride = even_stride(view.layout);
    npy_intp length = view.layout.size();
    if (!is_wide || !stride || length < 2 || length > tiny_elements ||
        !view.storage->is_on_host()) {
        return {};
    }
    Context& context = view.storage->context;
    if (!at_hand::may_compute(context)) {
        return {};
    }
    const std::array types{OperandType{.dtype = dtype}, OperandType{.dtype = dtype}};
    const Loop& loop = operation.loop_for(types, context.float64);
    if (loop.inner == nullptr || loop.amended) {
        return {};
    }
    py::object result = new_scalar(context, dtype);
    char* total = at_hand::address_of(as_array(result)->view, 0);
    std::array data{total, at_hand::address_of(view, view.layout.offset), total};
    const std::array<npy_intp, 3> steps{0, *stride * item_bytes, 0};
    if (identity.is_none()) {
        at_hand::copy_one(total, data[1], item_bytes);
        data[1] += steps[1];
        --length;
    } else {
        at_hand::copy_one(total, Scalar::pack(dtype, identity).bytes.data(), item_bytes);
    }
    loop.inner(data.data(), &length, steps.data(), loop.inner_data);
    ++engine().counters.host_ops;
    return result;
}

}  // namespace grilly
