#include "host/tiny.h"

#include <cstring>

#include "graph/fusion.h"
#include "host/direct.h"
#include "host/errors.h"
#include "host/host.h"
#include "plans/listener.h"
#include "storage/placement.h"

namespace grilly {
namespace {

constexpr size_t most_inputs = 2;
// BLAS does this many multiplications in the time of one elementwise addition, roughly.
constexpr int64_t products_per_element = 8;
// Past this many results, a plan costs little beside the product.
constexpr int64_t most_results = 256;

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

// Arrays on `cpu` can share memory without sharing a storage, so this compares addresses.
Span addresses(const View& view) {
    const auto base = reinterpret_cast<intptr_t>(view.storage->host_side());
    return {.begin = base + view.bytes().begin, .end = base + view.bytes().end};
}

bool overlaps_unevenly(const View& view, const View& target) {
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

// Whether the mask has the view's shape, which NumPy indexes by in one pass.
bool is_mask_of(const View& view, const View& mask) {
    return mask.dtype.kind() == 'b' && !mask.layout.shape.empty() &&
           mask.layout.shape == view.layout.shape &&
           &mask.storage->context == &view.storage->context && Listener::current() == nullptr;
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
            lone[index] = widened(view.dtype, first, loop.inputs[index]);
            first = as_chars(lone[index].bytes.data());
        } else if (view.storage && overlaps_unevenly(view, target)) {
            return false;
        }
        walk.add(first, view.layout.strides, loop.inputs[index].item_bytes());
    }
    int64_t item_bytes = target.dtype.item_bytes();
    walk.add(as_chars(prepare_host_write(target)), target.layout.strides, item_bytes);
    if (copies) {
        walk.run(target.layout.shape, copy_elements, &item_bytes);
    } else if (loop.sets_flags) {
        ErrorScope::watch([&] { walk.run(target.layout.shape, loop.inner, loop.inner_data); });
    } else {
        walk.run(target.layout.shape, loop.inner, loop.inner_data);
    }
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
    if (rows > most_results || columns > most_results || rows * columns > most_results ||
        !runs_here(name, depth / products_per_element * rows * columns, left, right)) {
        return {};
    }
    // Either way the bits are those of NumPy's `matmul`, which the primitive would give.
    Context& context = left.storage->context;
    if (a.shape.size() == 2 || b.shape.size() == 2) {
        static const py::handle matmul =
            py::object(py::module_::import("numpy").attr("matmul")).release();
        const py::tuple operands = py::make_tuple(read_host(left), read_host(right));
        const NotingErrors noting;
        const std::span items(PySequence_Fast_ITEMS(operands.ptr()), operands.size());
        return adopt_result(context, call_python(matmul, items), left.dtype);
    }
    View result = View::allocate(context, {}, left.dtype);
    char* const row = readable(left);
    char* const column = readable(right);
    PyDataType_GetArrFuncs(left.dtype.descriptor())
        ->dotfunc(row, a.strides[0] * item_bytes, column, b.strides[0] * item_bytes,
                  prepare_host_write(result), depth, nullptr);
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

py::object select_small(const View& view, const View& mask) {
    static const std::string name = "indexing";
    if (!is_mask_of(view, mask)) {
        return {};
    }
    note_data_dependent_shape(view.storage->context);
    if (!runs_here(name, view.layout.size(), view, mask)) {
        return {};
    }
    const py::object chosen = owned(PyObject_GetItem(read_host(view).ptr(), read_host(mask).ptr()));
    return adopt_result(view.storage->context, chosen, view.dtype);
}

bool assign_small(const View& view, const View& mask, py::handle value) {
    static const std::string name = "assignment";
    Context& context = view.storage->context;
    const View* source = as_array(value) != nullptr ? &as_array(value)->view : nullptr;
    const bool is_plain = source != nullptr
                              ? source->dtype == view.dtype && source->layout.shape.size() <= 1 &&
                                    &source->storage->context == &context
                              : PyFloat_CheckExact(value.ptr()) || PyLong_CheckExact(value.ptr());
    if (!is_plain || !is_mask_of(view, mask)) {
        return false;
    }
    if (source != nullptr && !source->layout.shape.empty()) {
        note_data_dependent_shape(context);
    }
    const std::array reads{&mask, source};
    const auto given = std::span(reads).first(source != nullptr ? 2 : 1);
    if (!runs_tiny_on_host(
            context,
            {.name = name, .elements = view.layout.size(), .reads = given, .write = &view})) {
        return false;
    }
    const auto apart = [&](const View& read) {
        const py::object data = read_host(read);
        return addresses(read).overlaps(addresses(view)) ? data.attr("copy")() : data;
    };
    const py::object chosen = apart(mask);
    const py::object values = source != nullptr
                                  ? apart(*source)
                                  : scalar_to_host(view.dtype, Scalar::pack(view.dtype, value));
    if (PyObject_SetItem(write_host(view).ptr(), chosen.ptr(), values.ptr()) < 0) {
        throw py::error_already_set();
    }
    return true;
}

}  // namespace grilly
