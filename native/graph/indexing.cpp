#include "graph/indexing.h"

#include <cstring>

#include "graph/apply.h"
#include "graph/elementwise.h"
#include "graph/fusion.h"
#include "host/elements.h"
#include "host/host.h"
#include "host/tiny.h"
#include "launch/recording.h"
#include "plans/listener.h"
#include "storage/placement.h"

namespace grilly {
namespace {

struct Selection {
    View view;
    bool single_element = false;  // integers alone chose it
    bool is_copied = false;       // one of them is a true array, not a scalar
};

// A zero-dimensional integer array counts, since it stands for a NumPy scalar.
bool is_integer(PyObject* item) {
    if (const ArrayObject* array = as_array(item)) {
        const char kind = array->view.dtype.kind();
        return array->view.layout.shape.empty() && (kind == 'i' || kind == 'u');
    }
    return (PyLong_Check(item) && !PyBool_Check(item)) || PyArray_IsScalar(item, Integer);
}

// Builds a view's layout from the items of a key, one axis after another.
class Selector {
  public:
    explicit Selector(const Layout& source) : source_(source) { layout.offset = source.offset; }

    void add_axis(int64_t extent, int64_t stride) {
        layout.shape.push_back(extent);
        layout.strides.push_back(stride);
    }

    void keep_axes(size_t count) {
        for (const size_t end = axis + count; axis < end; ++axis) {
            add_axis(source_.shape[axis], source_.strides[axis]);
        }
    }

    void take_slice(PyObject* slice) {
        Py_ssize_t start = 0;
        Py_ssize_t stop = 0;
        Py_ssize_t step = 0;
        if (PySlice_Unpack(slice, &start, &stop, &step) < 0) {
            throw py::error_already_set();
        }
        const Py_ssize_t extent = PySlice_AdjustIndices(source_.shape[axis], &start, &stop, step);
        const int64_t stride = source_.strides[axis++];
        layout.offset += extent > 0 ? start * stride : 0;
        add_axis(extent, extent > 1 ? stride * step : stride);
    }

    void take_integer(PyObject* integer) {
        const Py_ssize_t index = PyNumber_AsSsize_t(integer, PyExc_IndexError);
        if (index == -1 && PyErr_Occurred() != nullptr) {
            throw py::error_already_set();
        }
        layout.offset += checked_index(index, source_.shape[axis], axis) * source_.strides[axis];
        ++axis;
    }

    Layout layout;
    size_t axis = 0;

  private:
    const Layout& source_;
};

// Nothing if the key is not basic. A recording cannot read an integer that is on the device, so
// there such a key is not, unless it must give a view.
std::optional<Selection> select(const View& view, py::handle key, bool is_assigned) {
    PyObject* single = key.ptr();
    const std::span<PyObject*> items =
        PyTuple_Check(single) ? std::span(PySequence_Fast_ITEMS(single), PyTuple_GET_SIZE(single))
                              : std::span(&single, 1);
    size_t indexed = 0;
    size_t ellipses = 0;
    size_t integers = 0;
    bool is_copied = false;
    bool varies = false;
    for (PyObject* item : items) {
        if (item == Py_Ellipsis) {
            ++ellipses;
        } else if (PySlice_Check(item)) {
            ++indexed;
        } else if (is_integer(item)) {
            ++indexed;
            ++integers;
            if (const ArrayObject* array = as_array(item)) {
                is_copied = is_copied || !array->scalar;
                varies = varies || varies_between_replays(*array->view.storage);
            }
        } else if (item != Py_None) {
            return std::nullopt;
        }
    }
    const size_t ndim = view.layout.shape.size();
    if (varies && (is_assigned || is_copied || (integers == ndim && integers == items.size()))) {
        return std::nullopt;
    }
    if (ellipses > 1) {
        throw py::index_error("an index can only have a single ellipsis ('...')");
    }
    if (indexed > ndim) {
        throw py::index_error("too many indices for array: array is " + std::to_string(ndim) +
                              "-dimensional, but " + std::to_string(indexed) + " were indexed");
    }

    Selector selector(view.layout);
    for (PyObject* item : items) {
        if (item == Py_None) {
            selector.add_axis(1, 0);
        } else if (item == Py_Ellipsis) {
            selector.keep_axes(ndim - indexed);
        } else if (PySlice_Check(item)) {
            selector.take_slice(item);
        } else {
            selector.take_integer(item);
        }
    }
    selector.keep_axes(ndim - selector.axis);
    if (selector.layout.shape.size() > most_dimensions) {
        throw py::index_error("the result of an index can have at most 64 dimensions");
    }
    const bool single_element = ellipses == 0 && selector.layout.shape.empty();
    return Selection{.view = {.storage = view.storage,
                              .dtype = view.dtype,
                              .layout = std::move(selector.layout)},
                     .single_element = single_element,
                     .is_copied = is_copied};
}

View copy_element(const View& element) {
    Storage& storage = *element.storage;
    note_element_access(element.storage);
    if (!storage.host_valid(element.bytes()) || varies_between_replays(storage) ||
        Listener::current() != nullptr) {
        // Reading the element would do this anyway. Until then it would hold on to every operand.
        if (storage.size_bytes >= smallest_orphan_bytes) {
            materialize(element.storage);
        }
        return evaluate_loop(storage.context, copy_loop(element.dtype), {}, {Operand::of(element)});
    }
    View copy = View::allocate(storage.context, {}, element.dtype);
    std::memcpy(prepare_host_write(copy), storage.host_side() + element.bytes().begin,
                element.dtype.item_bytes());
    return copy;
}

// As in NumPy, a value may have more axes than its target if the extra ones have extent one.
Layout drop_leading_ones(const Layout& layout, size_t ndim) {
    Layout result{.offset = layout.offset};
    for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
        if (!result.shape.empty() || layout.shape[axis] != 1 ||
            layout.shape.size() - axis <= ndim) {
            result.shape.push_back(layout.shape[axis]);
            result.strides.push_back(layout.strides[axis]);
        }
    }
    return result;
}

// Python knows what NumPy signals when a cast loses something.
py::object as_assigned(py::handle array, DType dtype) {
    const DType own = expect_array(array).view.dtype;
    return own != dtype && (own.kind() == 'c' || traps_errors())
               ? engine().hooks.assigned(array, dtype.object())
               : py::reinterpret_borrow<py::object>(array);
}

Operand read_value(const View& target, py::handle value) {
    if (is_scalar(value)) {
        return Operand::of(target.dtype, Scalar::pack(target.dtype, value));
    }
    Context* context = &target.storage->context;
    const py::object array =
        as_array(value) != nullptr
            ? as_assigned(value, target.dtype)
            : engine().hooks.asarray(value, py::arg("dtype") = target.dtype.object(),
                                     py::arg("device") = context->device);
    View view = expect_array(array).view;
    join_context(context, view, "assignment");
    view.layout = drop_leading_ones(view.layout, target.layout.shape.size());
    return Operand::of(std::move(view));
}

}  // namespace

py::object get_item(ArrayObject& array, py::handle key) {
    if (py::object element = get_element(array.view, key)) {
        return element;
    }
    std::optional<Selection> selection = select(array.view, key, false);
    if (!selection) {
        if (const ArrayObject* indices = as_array(key)) {
            const auto pick = indices->view.dtype.kind() == 'b' ? select_small : take_small;
            if (py::object taken = pick(array.view, indices->view)) {
                return taken;
            }
        }
        return engine().hooks.advanced_getitem(py::handle(&array.base), key);
    }
    if (selection->single_element) {
        return new_result(copy_element(selection->view));
    }
    if (const View& view = selection->view; selection->is_copied) {
        return new_array(evaluate_in_order(view.storage->context, copy_loop(view.dtype),
                                           view.layout.shape, {Operand::of(view)}));
    }
    return new_array(std::move(selection->view), array.writable);
}

void set_item(ArrayObject& array, py::handle key, py::handle value) {
    check_writable(array);
    if (set_element(array.view, key, value)) {
        return;
    }
    if (const std::optional<Selection> selection = select(array.view, key, true)) {
        copy_into(selection->view, read_value(selection->view, value));
    } else if (as_array(key) == nullptr || !assign_small(array.view, as_array(key)->view, value)) {
        engine().hooks.advanced_setitem(py::handle(&array.base), key, value);
    }
}

}  // namespace grilly
