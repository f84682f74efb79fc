#include "host/direct.h"

#include <cmath>
#include <cstring>

#include "host/at_hand.h"
#include "host/errors.h"

namespace grilly {
namespace {

constexpr size_t most_direct_inputs = 2;

// Whether it is a real number, and neither zero nor infinite.
bool is_ordinary(DType dtype, const void* element) {
    if (dtype.kind() == 'i' || dtype.kind() == 'u') {
        return std::memcmp(element, Scalar{}.bytes.data(), dtype.item_bytes()) != 0;
    }
    return dtype.kind() == 'f' &&
           ((dtype.item_bytes() == 8 && std::isnormal(at_hand::load<double>(element))) ||
            (dtype.item_bytes() == 4 && std::isnormal(at_hand::load<float>(element))));
}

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

// The arguments of one call of an inner loop.
class DirectCall {
  public:
    // Finds the operands' types, and the one whose shape the others have unless they have no axes.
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
        length_ = model != nullptr ? model->layout.size() : 0;
        return length_ > 0 && length_ <= tiny_elements;
    }

    [[nodiscard]] std::span<const OperandType> types() const { return {types_.data(), count_}; }

    bool set_input(size_t index, py::handle object, const Loop& loop) {
        const DType dtype = loop.inputs[index];
        const ArrayObject* array = as_array(object);
        data_[index] = reinterpret_cast<char*>(values_[index].bytes.data());
        steps_[index] = length_ == 1 ? dtype.item_bytes() : 0;
        if (array == nullptr) {
            values_[index] = Scalar::pack(dtype, object);
        } else if (const View& view = array->view; view.dtype == dtype) {
            data_[index] = at_hand::address_of(view, view.layout.offset);
            if (!view.layout.shape.empty()) {
                const std::optional<int64_t> stride = even_stride(view.layout);
                steps_[index] = stride.value_or(0) * dtype.item_bytes();
                return stride && !loop.amended;
            }
        } else if (view.layout.shape.empty()) {
            values_[index] =
                widened(view.dtype, at_hand::address_of(view, view.layout.offset), dtype);
        } else {
            return false;
        }
        return !loop.amended || is_ordinary(dtype, data_[index]);
    }

    // Whether writing the first operand changes no element that is yet to be read. Arrays on `cpu`
    // can share memory without sharing a storage, so this compares addresses.
    [[nodiscard]] bool can_overwrite_first(int64_t item_bytes) const {
        if (count_ == 1 || steps_[0] == 0) {
            return steps_[0] != 0;
        }
        const Span target = span_of(0, item_bytes);
        const Span other = span_of(1, item_bytes);
        const int64_t distance = std::abs(target.begin - other.begin);
        const int64_t step = std::abs(steps_[0]);
        const bool interleaves =
            distance % step >= item_bytes && step - (distance % step) >= item_bytes;
        return !target.overlaps(other) ||
               (steps_[0] == steps_[1] && (distance == 0 || interleaves));
    }

    void run_in_place(const Loop& loop) { run(loop, data_[0], steps_[0]); }

    void run(const Loop& loop, char* target, npy_intp step) {
        data_[count_] = target;
        steps_[count_] = step;
        const auto work = [&] {
            loop.inner(data_.data(), &length_, steps_.data(), loop.inner_data);
        };
        if (loop.sets_flags) {
            ErrorScope::watch(work);
        } else {
            work();
        }
        if (PyErr_Occurred() != nullptr) {
            throw py::error_already_set();
        }
        ++engine().counters.host_ops;
    }

    const View* model = nullptr;

  private:
    bool admit(const View& view) {
        if (!view.storage->is_on_host() ||
            (model != nullptr && &model->storage->context != &view.storage->context)) {
            return false;
        }
        if (model == nullptr || model->layout.shape.empty()) {
            model = &view;
            return true;
        }
        return view.layout.shape.empty() || view.layout.shape == model->layout.shape;
    }

    [[nodiscard]] Span span_of(size_t index, int64_t item_bytes) const {
        const auto first = reinterpret_cast<intptr_t>(data_[index]);
        const intptr_t last = first + ((length_ - 1) * steps_[index]);
        return {.begin = std::min(first, last), .end = std::max(first, last) + item_bytes};
    }

    size_t count_ = 0;
    npy_intp length_ = 0;
    std::array<OperandType, most_direct_inputs> types_;
    std::array<Scalar, most_direct_inputs> values_;
    // Left uninitialised, since clearing them takes as long as an addition.
    std::array<char*, most_direct_inputs + 1> data_;
    std::array<npy_intp, most_direct_inputs + 1> steps_;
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

Scalar widened(DType from, char* element, DType to) {
    return Scalar::pack(to, owned(PyArray_Scalar(element, from.descriptor(), nullptr)));
}

py::object apply_directly(Operation& operation, std::span<const py::handle> objects,
                          bool in_place) {
    DirectCall call;
    if (objects.size() > most_direct_inputs || objects.size() != operation.arity ||
        !call.classify(objects) || !at_hand::may_compute(call.model->storage->context)) {
        return {};
    }
    Context& context = call.model->storage->context;
    const Loop& loop = operation.loop_for(call.types(), context.float64);
    if (loop.inner == nullptr || !loop.check.is_none()) {
        return {};
    }
    try {
        for (size_t index = 0; index < objects.size(); ++index) {
            if (!call.set_input(index, objects[index], loop)) {
                return {};
            }
        }
    } catch (const py::error_already_set& error) {
        if (!error.matches(PyExc_OverflowError)) {
            throw;
        }
        return {};  // the general path knows what an overflow means for this operation
    }
    if (!in_place) {
        py::object result = new_on_host(context, call.model->layout.shape, loop.output);
        call.run(loop, at_hand::address_of(as_array(result)->view, 0), loop.output.item_bytes());
        return result;
    }
    const View& target = expect_array(objects[0]).view;
    const auto is_targets = [&](DType dtype) { return dtype == target.dtype; };
    if (!is_targets(loop.output) || !std::ranges::all_of(loop.inputs, is_targets) ||
        target.layout.shape != call.model->layout.shape || !at_hand::may_write(*target.storage) ||
        !call.can_overwrite_first(target.dtype.item_bytes())) {
        return {};
    }
    target.storage->wrote_host();
    call.run_in_place(loop);
    return py::reinterpret_borrow<py::object>(objects[0]);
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
