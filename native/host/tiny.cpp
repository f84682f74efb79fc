#include "host/tiny.h"

#include <cmath>
#include <cstring>

#include "graph/fusion.h"
#include "host/host.h"
#include "plans/listener.h"
#include "storage/placement.h"

namespace grilly {
namespace {

constexpr size_t most_inputs = 2;
// BLAS does this many multiplications in the time of one elementwise addition, roughly.
constexpr int64_t products_per_element = 8;
// Past this many results, one call of NumPy's matmul beats a `dot` for each.
constexpr int64_t most_dots = 256;

char* as_chars(std::byte* bytes) { return reinterpret_cast<char*>(bytes); }

char* readable(const View& view) {
    prepare_host_read(view);
    return as_chars(view.storage->host_side()) + (view.layout.offset * view.dtype.item_bytes());
}

void copy_elements(char** data, const npy_intp* count, const npy_intp* steps, void* item_bytes) {
    const auto size = *static_cast<const int64_t*>(item_bytes);
    for (npy_intp index = 0; index < *count; ++index) {
        char* target = data[1] + (index * steps[1]);
        const char* source = data[0] + (index * steps[0]);
        // A size that is known here makes the copy one instruction.
        if (size == sizeof(double)) {
            std::memmove(target, source, sizeof(double));
        } else {
            std::memmove(target, source, size);
        }
    }
}

// An operation only ever widens its operands, and that is exact by way of a Python number.
void widen(DType from, char* element, DType to, Scalar& result) {
    const py::object boxed = owned(PyArray_Scalar(element, from.descriptor(), nullptr));
    result = Scalar::pack(to, boxed);
}

// Arrays on `cpu` can share memory without sharing a storage, so this compares addresses.
bool overlaps_unevenly(const View& view, const View& target) {
    const auto addresses = [](const View& of) {
        const auto base = reinterpret_cast<intptr_t>(of.storage->host_side());
        return Span{.begin = base + of.bytes().begin, .end = base + of.bytes().end};
    };
    const bool same_mapping = view.storage == target.storage && view.dtype == target.dtype &&
                              target.layout.broadcast_to(target.layout.shape) == view.layout;
    return addresses(view).overlaps(addresses(target)) && !same_mapping;
}

// Calls an inner loop for each row of the target, which is the array added last.
//
// Rows run along the target's closest elements, as in NumPy's own calls: its 2.4 loops for
// `negative` and `isnan` give wrong answers for some strided outputs.
struct Walk {
    void add(char* first, const Dims& strides, int64_t item_bytes) {
        data[count] = first;
        all_strides[count] = &strides;
        sizes[count++] = item_bytes;
    }

    [[nodiscard]] size_t closest_axis(const Dims& shape) const {
        const Dims& strides = *all_strides[count - 1];
        size_t best = 0;
        for (size_t axis = 1; axis < shape.size(); ++axis) {
            if (shape[best] == 1 ||
                (shape[axis] > 1 && std::abs(strides[axis]) < std::abs(strides[best]))) {
                best = axis;
            }
        }
        return best;
    }

    // Lengthens the rows by the outer axes that every array walks evenly.
    void merge_into(Dims& shape, size_t inner) const {
        for (size_t axis = inner; axis-- > 0;) {
            if (std::ranges::all_of(std::span(all_strides).first(count), [&](const Dims* strides) {
                    return (*strides)[axis] == (*strides)[inner] * shape[inner];
                })) {
                shape[inner] *= std::exchange(shape[axis], 1);
            }
        }
    }

    void run(Dims shape, PyUFuncGenericFunction function, void* function_data) const {
        const size_t inner = closest_axis(shape);
        merge_into(shape, inner);
        const npy_intp length = shape.empty() ? 1 : shape[inner];
        std::array<npy_intp, most_inputs + 1> steps{};
        for (size_t index = 0; index < count; ++index) {
            steps[index] = sizes[index] * (length > 1 ? (*all_strides[index])[inner] : 1);
        }
        const int64_t rows = Layout{.shape = shape}.size() / length;
        for (int64_t row = 0; row < rows; ++row) {
            std::array<char*, most_inputs + 1> at = data;
            for (int64_t rest = row, axis = 0; rest > 0; ++axis) {
                if (std::cmp_equal(axis, inner)) {
                    continue;
                }
                for (size_t index = 0; index < count; ++index) {
                    at[index] += rest % shape[axis] * (*all_strides[index])[axis] * sizes[index];
                }
                rest /= shape[axis];
            }
            function(at.data(), &length, steps.data(), function_data);
        }
        if (PyErr_Occurred() != nullptr) {
            throw py::error_already_set();
        }
    }

    size_t count = 0;
    std::array<char*, most_inputs + 1> data{};
    std::array<const Dims*, most_inputs + 1> all_strides{};
    std::array<int64_t, most_inputs + 1> sizes{};
};

bool is_python_number(PyObject* object) {
    return PyFloat_CheckExact(object) || PyLong_CheckExact(object);
}

// Whether it is a real number, and neither zero nor infinite.
bool is_ordinary(DType dtype, const void* element) {
    if (dtype.kind() == 'i' || dtype.kind() == 'u') {
        return std::memcmp(element, Scalar{}.bytes.data(), dtype.item_bytes()) != 0;
    }
    return dtype.kind() == 'f' &&
           ((dtype.item_bytes() == 8 && std::isnormal(*static_cast<const double*>(element))) ||
            (dtype.item_bytes() == 4 && std::isnormal(*static_cast<const float*>(element))));
}

bool is_host_scalar(const ArrayObject& array) {
    return array.view.layout.shape.empty() && array.view.storage->host_valid(array.view.bytes());
}

bool runs_here(const std::string& name, int64_t elements, const View& left, const View& right) {
    Context& context = left.storage->context;
    const std::array reads{&left, &right};
    return &context == &right.storage->context && Listener::current() == nullptr &&
           runs_tiny_on_host(context, {.name = name, .elements = elements, .reads = reads});
}

}  // namespace

bool run_inner_loop(const View& target, const Loop& loop, std::span<const Operand> operands) {
    const bool copies = &loop == &copy_loop(loop.output);
    if (((loop.inner == nullptr || loop.amended) && !copies) || operands.size() > most_inputs ||
        target.dtype != loop.output || target.layout.size() > tiny_elements) {
        return false;
    }
    Walk walk;
    std::array<Scalar, most_inputs> lone;
    for (size_t index = 0; index < operands.size(); ++index) {
        const View& view = operands[index].view;
        lone[index] = operands[index].scalar;
        char* first = view.storage ? readable(view) : as_chars(lone[index].bytes.data());
        if (view.dtype != loop.inputs[index]) {
            if (copies || view.layout.span().size() != 1) {
                return false;
            }
            widen(view.dtype, first, loop.inputs[index], lone[index]);
            first = as_chars(lone[index].bytes.data());
        } else if (view.storage && overlaps_unevenly(view, target)) {
            return false;
        }
        walk.add(first, view.layout.strides, loop.inputs[index].item_bytes());
    }
    int64_t item_bytes = target.dtype.item_bytes();
    walk.add(as_chars(prepare_host_write(target)), target.layout.strides, item_bytes);
    walk.run(target.layout.shape, copies ? copy_elements : loop.inner,
             copies ? &item_bytes : loop.inner_data);
    return true;
}

py::object apply_to_scalars(Operation& operation, std::span<const py::handle> objects) {
    if (objects.size() > most_inputs || objects.size() != operation.arity) {
        return {};
    }
    Context* context = nullptr;
    std::array<OperandType, most_inputs> types;
    for (size_t index = 0; index < objects.size(); ++index) {
        if (const ArrayObject* array = as_array(objects[index])) {
            Context* own = &array->view.storage->context;
            if (!is_host_scalar(*array) || (context != nullptr && context != own)) {
                return {};
            }
            context = own;
            types[index].dtype = array->view.dtype;
        } else if (is_python_number(objects[index].ptr())) {
            types[index].python_type = Py_TYPE(objects[index].ptr());
        } else {
            return {};
        }
    }
    if (context == nullptr || !allows_tiny_host_work(*context) || Listener::current() != nullptr) {
        return {};
    }
    const Loop& loop = operation.loop_for(std::span(types).first(objects.size()), context->float64);
    if (loop.inner == nullptr || !loop.check.is_none()) {
        return {};
    }
    std::array<Scalar, most_inputs> values;
    std::array<char*, most_inputs + 1> data{};
    std::array<npy_intp, most_inputs + 1> steps{};
    for (size_t index = 0; index < objects.size(); ++index) {
        const DType dtype = loop.inputs[index];
        data[index] = as_chars(values[index].bytes.data());
        steps[index] = dtype.item_bytes();
        if (const ArrayObject* array = as_array(objects[index])) {
            if (array->view.dtype == dtype) {
                data[index] = readable(array->view);
            } else {
                widen(array->view.dtype, readable(array->view), dtype, values[index]);
            }
        } else if (PyArray_Pack(dtype.descriptor(), data[index], objects[index].ptr()) < 0) {
            PyErr_Clear();  // the general path knows what an overflow means for this operation
            return {};
        }
        if (loop.amended && !is_ordinary(dtype, data[index])) {
            return {};
        }
    }
    View result = View::allocate(*context, {}, loop.output);
    data[objects.size()] = as_chars(result.storage->host_side());
    steps[objects.size()] = loop.output.item_bytes();
    const npy_intp one = 1;
    loop.inner(data.data(), &one, steps.data(), loop.inner_data);
    if (PyErr_Occurred() != nullptr) {
        throw py::error_already_set();
    }
    result.storage->wrote_host();
    ++engine().counters.host_ops;
    return new_result(std::move(result));
}

bool store_element(const View& element, py::handle value) {
    static const std::string name = "copy";
    const ArrayObject* array = as_array(value);
    Context& context = element.storage->context;
    const bool plain = array != nullptr
                           ? is_host_scalar(*array) && array->view.dtype == element.dtype &&
                                 &array->view.storage->context == &context
                           : is_python_number(value.ptr());
    if (!plain || !element.storage->host_valid(element.storage->all_bytes()) ||
        Listener::current() != nullptr) {
        return false;
    }
    Scalar scalar;
    if (array != nullptr) {
        if (!allows_tiny_host_work(context)) {
            return false;
        }
        std::memcpy(scalar.bytes.data(), readable(array->view), element.dtype.item_bytes());
    } else {
        scalar = Scalar::pack(element.dtype, value);
    }
    if (!runs_tiny_on_host(context, {.name = name, .elements = 1, .write = &element})) {
        return false;
    }
    std::memcpy(prepare_host_write(element), scalar.bytes.data(), element.dtype.item_bytes());
    return true;
}

py::object multiply_small(const View& left, const View& right) {
    static const std::string name = "matmul";
    const Layout& a = left.layout;
    const Layout& b = right.layout;
    const int64_t item_bytes = left.dtype.item_bytes();
    // The 16-bit floats are summed in float32, which their `dot` does not promise.
    if (a.shape.empty() || b.shape.empty() || a.shape.size() > 2 || b.shape.size() > 2 ||
        left.dtype != right.dtype || item_bytes < 4 || a.shape.back() != b.shape[0]) {
        return {};
    }
    const int64_t rows = a.shape.size() == 2 ? a.shape[0] : 1;
    const int64_t columns = b.shape.size() == 2 ? b.shape[1] : 1;
    const int64_t depth = b.shape[0];
    if (rows > most_dots || columns > most_dots || rows * columns > most_dots ||
        !runs_here(name, depth / products_per_element * rows * columns, left, right)) {
        return {};
    }
    Dims shape;
    if (a.shape.size() == 2) {
        shape.push_back(rows);
    }
    if (b.shape.size() == 2) {
        shape.push_back(columns);
    }
    View result = View::allocate(left.storage->context, shape, left.dtype);
    char* const first_row = readable(left);
    char* const first_column = readable(right);
    char* target = as_chars(prepare_host_write(result));
    PyArray_DotFunc* const dot = PyDataType_GetArrFuncs(left.dtype.descriptor())->dotfunc;
    for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = 0; column < columns; ++column, target += item_bytes) {
            dot(first_row + (row * a.strides[0] * item_bytes), a.strides.back() * item_bytes,
                first_column + (column * b.strides.back() * item_bytes), b.strides[0] * item_bytes,
                target, depth, nullptr);
        }
    }
    return new_result(std::move(result));
}

py::object take_small(const View& vector, const View& indices) {
    static const std::string name = "take";
    const int64_t index_bytes = indices.dtype.item_bytes();
    const bool is_signed = indices.dtype.kind() == 'i';
    const bool plain =
        is_signed ? index_bytes >= 4 : indices.dtype.kind() == 'u' && index_bytes == 4;
    if (!plain || vector.layout.shape.size() != 1 || indices.layout.shape.size() != 1 ||
        !runs_here(name, indices.layout.size(), vector, indices)) {
        return {};
    }
    View result = View::allocate(vector.storage->context, indices.layout.shape, vector.dtype);
    const char* const source = readable(vector);
    const char* const positions = readable(indices);
    std::byte* const target = prepare_host_write(result);
    const int64_t extent = vector.layout.shape[0];
    const int64_t item_bytes = vector.dtype.item_bytes();
    for (int64_t turn = 0; turn < indices.layout.shape[0]; ++turn) {
        const void* at = positions + (turn * indices.layout.strides[0] * index_bytes);
        int64_t index = *static_cast<const uint32_t*>(at);
        if (is_signed) {
            index = index_bytes == 4 ? *static_cast<const int32_t*>(at)
                                     : *static_cast<const int64_t*>(at);
        }
        index = checked_index(index, extent, 0);
        std::memcpy(target + (turn * item_bytes),
                    source + (index * vector.layout.strides[0] * item_bytes), item_bytes);
    }
    return new_array(std::move(result));
}

}  // namespace grilly
