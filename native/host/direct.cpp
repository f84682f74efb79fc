#include "host/direct.h"

#include <cmath>
#include <cstring>

#include "host/errors.h"
#include "launch/recording.h"
#include "plans/listener.h"
#include "storage/placement.h"

namespace grilly {
namespace {

constexpr size_t most_direct_inputs = 2;

bool is_unheard() { return Listener::current() == nullptr && Recording::current() == nullptr; }

bool may_compute(const Context& context) {
    return (context.is_cpu() || !engine().options.strict) && is_unheard();
}

bool may_write(const Storage& storage) {
    return storage.readers.empty() && is_cheap_to_write_on_host(storage);
}

char* address_of(const View& view, int64_t offset) {
    return reinterpret_cast<char*>(view.storage->host) + (offset * view.dtype.item_bytes());
}

bool is_python_number(py::handle object) {
    return PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr());
}

template <typename Number>
Number load(const void* element) {
    Number number;
    std::memcpy(&number, element, sizeof(number));
    return number;
}

// A size that is known here makes the copy one instruction.
void copy_one(void* target, const void* source, int64_t item_bytes) {
    if (item_bytes == 8) {
        std::memmove(target, source, 8);
    } else if (item_bytes == 4) {
        std::memmove(target, source, 4);
    } else {
        std::memmove(target, source, item_bytes);
    }
}

// Whether it is a real number, and neither zero nor infinite.
bool is_ordinary(DType dtype, const void* element) {
    if (dtype.kind() == 'i' || dtype.kind() == 'u') {
        return std::memcmp(element, Scalar{}.bytes.data(), dtype.item_bytes()) != 0;
    }
    return dtype.kind() == 'f' &&
           ((dtype.item_bytes() == 8 && std::isnormal(load<double>(element))) ||
            (dtype.item_bytes() == 4 && std::isnormal(load<float>(element))));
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
            } else if (is_python_number(object)) {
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
            data_[index] = address_of(view, view.layout.offset);
            if (!view.layout.shape.empty()) {
                const std::optional<int64_t> stride = even_stride(view.layout);
                steps_[index] = stride.value_or(0) * dtype.item_bytes();
                return stride && !loop.amended;
            }
        } else if (view.layout.shape.empty()) {
            values_[index] = widened(view.dtype, address_of(view, view.layout.offset), dtype);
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

std::optional<int64_t> peek_index(PyObject* item) {
    if (PyLong_CheckExact(item)) {
        int overflow = 0;
        const int64_t index = PyLong_AsLongLongAndOverflow(item, &overflow);
        return overflow == 0 ? std::optional(index) : std::nullopt;
    }
    if (Py_TYPE(item) == &PyLongArrType_Type) {
        return PyNumber_AsSsize_t(item, nullptr);
    }
    const ArrayObject* array = as_array(item);
    return array != nullptr && array->view.dtype.kind() != 'b' ? peek_integer(array->view)
                                                               : std::nullopt;
}

// Null also for an index out of bounds.
char* find_element(const View& view, PyObject* key) {
    const std::span items = PyTuple_CheckExact(key)
                                ? std::span(PySequence_Fast_ITEMS(key), PyTuple_GET_SIZE(key))
                                : std::span(&key, 1);
    const Layout& layout = view.layout;
    if (items.size() != layout.shape.size() || !view.storage->is_on_host()) {
        return nullptr;
    }
    int64_t offset = layout.offset;
    for (size_t axis = 0; axis < items.size(); ++axis) {
        const std::optional<int64_t> index = peek_index(items[axis]);
        const int64_t extent = layout.shape[axis];
        if (!index || *index < -extent || *index >= extent) {
            return nullptr;
        }
        offset += (*index < 0 ? *index + extent : *index) * layout.strides[axis];
    }
    return address_of(view, offset);
}

}  // namespace

Scalar widened(DType from, char* element, DType to) {
    return Scalar::pack(to, owned(PyArray_Scalar(element, from.descriptor(), nullptr)));
}

std::optional<int64_t> peek_integer(const View& view) {
    const char kind = view.dtype.kind();
    if (kind == 'f' || kind == 'c' || !view.layout.shape.empty() || !view.storage->is_on_host() ||
        !is_unheard()) {
        return std::nullopt;
    }
    const char* element = address_of(view, view.layout.offset);
    const bool is_signed = kind == 'i';
    switch (view.dtype.item_bytes()) {
        case 1:
            return is_signed ? int64_t{load<int8_t>(element)} : int64_t{load<uint8_t>(element)};
        case 2:
            return is_signed ? int64_t{load<int16_t>(element)} : int64_t{load<uint16_t>(element)};
        case 4:
            return is_signed ? int64_t{load<int32_t>(element)} : int64_t{load<uint32_t>(element)};
        default:
            const auto number = load<int64_t>(element);
            return is_signed || number >= 0 ? std::optional(number) : std::nullopt;
    }
}

py::object apply_directly(Operation& operation, std::span<const py::handle> objects,
                          bool in_place) {
    DirectCall call;
    if (objects.size() > most_direct_inputs || objects.size() != operation.arity ||
        !call.classify(objects) || !may_compute(call.model->storage->context)) {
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
        call.run(loop, address_of(as_array(result)->view, 0), loop.output.item_bytes());
        return result;
    }
    const View& target = expect_array(objects[0]).view;
    const auto is_targets = [&](DType dtype) { return dtype == target.dtype; };
    if (!is_targets(loop.output) || !std::ranges::all_of(loop.inputs, is_targets) ||
        target.layout.shape != call.model->layout.shape || !may_write(*target.storage) ||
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
    if (!may_compute(context)) {
        return {};
    }
    const std::array types{OperandType{.dtype = dtype}, OperandType{.dtype = dtype}};
    const Loop& loop = operation.loop_for(types, context.float64);
    if (loop.inner == nullptr || loop.amended) {
        return {};
    }
    py::object result = new_scalar(context, dtype);
    char* total = address_of(as_array(result)->view, 0);
    std::array data{total, address_of(view, view.layout.offset), total};
    const std::array<npy_intp, 3> steps{0, *stride * item_bytes, 0};
    if (identity.is_none()) {
        copy_one(total, data[1], item_bytes);
        data[1] += steps[1];
        --length;
    } else {
        copy_one(total, Scalar::pack(dtype, identity).bytes.data(), item_bytes);
    }
    loop.inner(data.data(), &length, steps.data(), loop.inner_data);
    ++engine().counters.host_ops;
    return result;
}

py::object get_element(const View& view, py::handle key) {
    const char* element = find_element(view, key.ptr());
    if (element == nullptr || !is_unheard()) {
        return {};
    }
    py::object result = new_scalar(view.storage->context, view.dtype);
    copy_one(as_array(result)->view.storage->host, element, view.dtype.item_bytes());
    return result;
}

bool set_element(const View& view, py::handle key, py::handle value) {
    Storage& storage = *view.storage;
    char* element = find_element(view, key.ptr());
    if (element == nullptr || !may_write(storage) || !may_compute(storage.context)) {
        return false;
    }
    if (const ArrayObject* array = as_array(value)) {
        const View& source = array->view;
        if (source.dtype != view.dtype || !source.layout.shape.empty() ||
            !source.storage->is_on_host() || &source.storage->context != &storage.context) {
            return false;
        }
        copy_one(element, address_of(source, source.layout.offset), view.dtype.item_bytes());
    } else if (is_python_number(value) || DType::of_scalar(value)) {
        copy_one(element, Scalar::pack(view.dtype, value).bytes.data(), view.dtype.item_bytes());
    } else {
        return false;
    }
    storage.wrote_host();
    ++engine().counters.host_ops;
    return true;
}

}  // namespace grilly
