#include "host/tiny.h"

#include "graph/fusion.h"
#include "host/at_hand.h"
#include "host/host.h"
#include "host/strided.h"
#include "plans/listener.h"
#include "storage/placement.h"

namespace grilly {
namespace {

// BLAS does this many multiplications in the time of one elementwise addition, roughly.
constexpr int64_t products_per_element = 8;
// Past this many results, a plan costs little beside the product.
constexpr int64_t most_results = 256;

char* as_chars(std::byte* bytes) { return reinterpret_cast<char*>(bytes); }

char* readable(const View& view) {
    prepare_host_read(view);
    return as_chars(view.storage->host_side()) + (view.layout.offset * view.dtype.item_bytes());
}

// Arrays on `cpu` can share memory without sharing a storage, so this compares addresses.
Span addresses(const View& view) {
    const auto base = reinterpret_cast<intptr_t>(view.storage->host_side());
    return {.begin = base + view.bytes().begin, .end = base + view.bytes().end};
}

// The inner loop of NumPy's `matmul`. Null if it has none for this dtype.
std::pair<PyUFuncGenericFunction, void*> find_product_loop(DType dtype) {
    static const py::handle matmul =
        py::object(py::module_::import("numpy").attr("matmul")).release();
    const auto& ufunc = *reinterpret_cast<PyUFuncObject*>(matmul.ptr());
    for (ptrdiff_t index = 0; ufunc.functions != nullptr && index < ufunc.ntypes; ++index) {
        if (ufunc.types[index * ufunc.nargs] == dtype.descriptor()->type_num) {
            return {ufunc.functions[index], ufunc.data != nullptr ? ufunc.data[index] : nullptr};
        }
    }
    return {};
}

// Of two matrices, or a matrix and a vector. The result has elements.
py::object multiply_matrices(const View& left, const View& right) {
    const auto [loop, loop_data] = find_product_loop(left.dtype);
    if (loop == nullptr) {
        return {};
    }
    const Layout& a = left.layout;
    const Layout& b = right.layout;
    const bool has_rows = a.shape.size() == 2;
    const bool has_columns = b.shape.size() == 2;
    Dims shape;
    if (has_rows) {
        shape.push_back(a.shape[0]);
    }
    if (has_columns) {
        shape.push_back(b.shape[1]);
    }
    View result = View::allocate(left.storage->context, shape, left.dtype);
    const Dims& written = result.layout.strides;
    // First comes the stack of matrices. An axis that a vector lacks has one element and no step.
    const std::array<npy_intp, 4> extents{1, has_rows ? a.shape[0] : 1, b.shape[0],
                                          has_columns ? b.shape[1] : 1};
    std::array<npy_intp, 9> steps{0,
                                  0,
                                  0,
                                  has_rows ? a.strides[0] : 0,
                                  a.strides.back(),
                                  b.strides[0],
                                  has_columns ? b.strides[1] : 0,
                                  has_rows ? written[0] : 0,
                                  has_columns ? written.back() : 0};
    for (npy_intp& step : steps) {
        step *= left.dtype.item_bytes();
    }
    std::array data{readable(left), readable(right), as_chars(prepare_host_write(result))};
    loop(data.data(), extents.data(), steps.data(), loop_data);
    if (PyErr_Occurred() != nullptr) {
        throw py::error_already_set();
    }
    return new_array(std::move(result));
}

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
    if (!strided::can_run(loop) || target.dtype != loop.output ||
        target.layout.size() > strided::most_elements) {
        return false;
    }
    std::array<Scalar, strided::most_arrays> numbers;
    std::array<strided::Elements, strided::most_arrays> inputs;
    for (size_t index = 0; index < operands.size(); ++index) {
        const View& view = operands[index].view;
        numbers[index] = operands[index].scalar;
        inputs[index] = {
            .first = view.storage ? readable(view) : as_chars(numbers[index].bytes.data()),
            .dtype = view.dtype,
            .layout = view.storage ? &view.layout : nullptr};
    }
    const strided::Elements written{.first = as_chars(prepare_host_write(target)),
                                    .dtype = target.dtype,
                                    .layout = &target.layout};
    return strided::run(loop, written, false, std::span(inputs).first(operands.size()));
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
    const bool has_matrix = a.shape.size() == 2 || b.shape.size() == 2;
    if ((has_matrix && (a.size() == 0 || b.size() == 0)) || rows > most_results ||
        columns > most_results || rows * columns > most_results ||
        !runs_here(name, depth / products_per_element * rows * columns, left, right)) {
        return {};
    }
    // Either way the bits are those of NumPy's `matmul`, which the primitive would give.
    Context& context = left.storage->context;
    if (has_matrix) {
        return multiply_matrices(left, right);
    }
    py::object result = new_scalar(context, left.dtype);
    char* const row = readable(left);
    char* const column = readable(right);
    PyDataType_GetArrFuncs(left.dtype.descriptor())
        ->dotfunc(row, a.strides[0] * item_bytes, column, b.strides[0] * item_bytes,
                  as_array(result)->view.storage->host, depth, nullptr);
    return result;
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
        at_hand::copy_one(target + (turn * item_bytes),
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
