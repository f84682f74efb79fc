#include "host/host.h"

#include <cstring>

#include "graph/fusion.h"
#include "launch/recording.h"
#include "plans/listener.h"

namespace grilly {
namespace {

PyArrayObject* as_ndarray(py::handle object) {
    return reinterpret_cast<PyArrayObject*>(object.ptr());
}

std::byte* first_element(const View& view) {
    const int64_t offset = view.layout.size() == 0 ? 0 : view.layout.offset;
    return view.storage->host_side() + (offset * view.dtype.item_bytes());
}

// `keeper` keeps the memory alive; by default the host side's owner does.
py::object wrap(const View& view, bool writable, py::object keeper = {}) {
    const py::object& owner = view.storage->host_keeper();
    py::object result = new_ndarray(view.dtype, view.layout, first_element(view), writable);
    if (!keeper) {
        keeper = owner;
    }
    if (PyArray_SetBaseObject(as_ndarray(result), keeper.release().ptr()) < 0) {
        throw py::error_already_set();
    }
    return result;
}

void announce_read(const View& view, bool exposed) {
    if (Listener* listener = Listener::current()) {
        listener->reading(view, exposed);
    }
}

void take_to_host(const View& view) {
    announce_read(view, true);
    const StoragePointer& storage = view.storage;
    refuse_if_recording(*storage);
    // What a lost device still owes can never be computed, and must not bar the way to the rest.
    if (!storage->context.is_lost()) {
        materialize_readers(*storage);
    }
    materialize(storage);
    storage->refresh_host(storage->all_bytes());
    storage->wrote_host();
}

// Whether most of what lies between the view's elements would be downloaded for nothing.
bool is_better_read_compacted(const View& view) {
    Storage& storage = *view.storage;
    const int64_t own_bytes = view.layout.size() * view.dtype.item_bytes();
    return !storage.host_window.contains(view.bytes()) &&
           view.bytes().size() - own_bytes > (own_bytes / 2) + round_trip_bytes &&
           storage.reads_in_part(own_bytes);
}

void end_export(void* array) {
    --static_cast<ArrayObject*>(array)->view.storage->exports;
    Py_DECREF(static_cast<PyObject*>(array));
}

}  // namespace

py::object new_ndarray(DType dtype, const Layout& layout, std::byte* data, bool writable) {
    std::array<npy_intp, most_dimensions> shape;
    std::array<npy_intp, most_dimensions> strides;
    for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
        shape[axis] = layout.shape[axis];
        strides[axis] = layout.strides[axis] * dtype.item_bytes();
    }
    dtype.object().inc_ref();
    return owned(PyArray_NewFromDescr(
        &PyArray_Type, dtype.descriptor(), static_cast<int>(layout.shape.size()), shape.data(),
        strides.data(), data, writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
}

std::optional<Layout> layout_of(PyArrayObject* ndarray) {
    const int64_t item_bytes = PyArray_ITEMSIZE(ndarray);
    Layout layout;
    for (int axis = 0; axis < PyArray_NDIM(ndarray); ++axis) {
        const int64_t stride_bytes = PyArray_STRIDE(ndarray, axis);
        if (stride_bytes % item_bytes != 0 && PyArray_DIM(ndarray, axis) > 1) {
            return std::nullopt;
        }
        layout.shape.push_back(PyArray_DIM(ndarray, axis));
        layout.strides.push_back(stride_bytes / item_bytes);
    }
    return layout;
}

View compacted(View view) {
    const Dims shape = view.layout.shape;
    view.layout = view.layout.broadcast_to(shape).value_or(Layout{});
    Context& context = view.storage->context;
    const Loop& copy = copy_loop(view.dtype);
    return defer(context, copy, shape, {Operand::of(std::move(view))});
}

void compute_for_read(const View& view) {
    announce_read(view, false);
    refuse_if_recording(*view.storage);
    materialize(view.storage);
}

void prepare_host_read(const View& view) {
    compute_for_read(view);
    view.storage->refresh_host(view.bytes());
}

py::object read_element(const View& view) {
    const bool waits = !view.storage->host_valid(view.bytes());
    prepare_host_read(view);
    if (waits) {
        engine().habits.note_waiting_read();
    }
    return owned(PyArray_Scalar(first_element(view), view.dtype.descriptor(), nullptr));
}

py::object read_host(const View& view) {
    compute_for_read(view);
    const Listener::Scope muted(nullptr);
    const View source = is_better_read_compacted(view) ? compacted(view) : view;
    prepare_host_read(source);
    return wrap(source, false);
}

std::byte* prepare_host_write(const View& view) {
    take_to_host(view);
    return first_element(view);
}

py::object write_host(const View& view) {
    prepare_host_write(view);
    return wrap(view, true);
}

py::object export_host(ArrayObject& array) {
    take_to_host(array.view);
    // A view of its own, since the caller's may be rebound.
    py::capsule keeper(static_cast<void*>(new_array(array.view).release().ptr()), end_export);
    ++array.view.storage->exports;
    return wrap(array.view, array.writable, std::move(keeper));
}

py::object adopt_host(Context& context, py::handle ndarray) {
    if (PyArray_Check(ndarray.ptr()) == 0) {
        throw py::type_error("expected a NumPy array");
    }
    PyArrayObject* source = as_ndarray(ndarray);
    View view{.dtype = DType::from(reinterpret_cast<PyObject*>(PyArray_DESCR(source)))};
    const int64_t item_bytes = view.dtype.item_bytes();
    std::optional<Layout> layout = layout_of(source);
    if (!layout || !PyArray_ISALIGNED(source)) {
        throw py::value_error("the array is not aligned to its elements, so it must be copied");
    }
    view.layout = std::move(*layout);
    const Span bytes = view.bytes();
    view.layout.offset = -bytes.begin / item_bytes;
    view.storage = Storage::make(context, bytes.size());
    view.storage->host_owner = py::reinterpret_borrow<py::object>(ndarray);
    view.storage->host = static_cast<std::byte*>(PyArray_DATA(source)) + bytes.begin;
    view.storage->wrote_host();
    if (Listener* listener = Listener::current()) {
        listener->allocated(view, true);
    }
    return new_array(std::move(view), PyArray_ISWRITEABLE(source));
}

py::object adopt_result(Context& context, py::handle value, DType dtype) {
    // Operands are read-only, so a writable result shares nothing with them.
    dtype.object().inc_ref();
    py::object ndarray = owned(PyArray_FromAny(value.ptr(), dtype.descriptor(), 0, 0,
                                               NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST, nullptr));
    if (PyArray_ISWRITEABLE(as_ndarray(ndarray)) == 0) {
        ndarray = owned(PyArray_NewCopy(as_ndarray(ndarray), NPY_CORDER));
    }
    py::object array = adopt_host(context, ndarray);
    Layout& layout = as_array(array)->view.layout;
    layout = Layout::contiguous(layout.shape);
    return array;
}

py::object share_host(Context& context, py::handle ndarray) {
    // A recording captures it, so that each replay uploads what the memory then holds.
    const Recording::Hidden hidden;
    note_escape();
    py::object array = adopt_host(context, ndarray);
    as_array(array)->view.storage->borrowed = !context.is_cpu();
    return array;
}

py::object scalar_to_host(DType dtype, const Scalar& scalar) {
    py::object result = new_ndarray(dtype, {}, nullptr, false);
    std::memcpy(PyArray_DATA(as_ndarray(result)), scalar.bytes.data(), dtype.item_bytes());
    return result;
}

}  // namespace grilly
