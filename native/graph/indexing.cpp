#include "graph/indexing.h"

#include <cstring>

#include "graph/apply.h"
#include "graph/elementwise.h"
#include "graph/fusion.h"
#include "graph/masking.h"
#include "host/elements.h"
#include "host/host.h"
#include "host/moves.h"
#include "host/tiny.h"
#include "launch/recording.h"
#include "plans/listener.h"
#include "storage/placement.h"

namespace grilly {
namespace {

struct Indexed {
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

std::span<PyObject*> items_of_key(py::handle& key) {
    PyObject*& single = key.ptr();
    return PyTuple_Check(single)
               ? std::span(PySequence_Fast_ITEMS(single), PyTuple_GET_SIZE(single))
               : std::span(&single, 1);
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
std::optional<Indexed> select(const View& view, py::handle key, bool is_assigned) {
    const std::span items = items_of_key(key);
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
    return Indexed{.view = {.storage = view.storage,
                            .dtype = view.dtype,
                            .layout = std::move(selector.layout)},
                   .single_element = single_element,
                   .is_copied = is_copied};
}

// For a key of one mask that fits, among slices, an ellipsis, and Python's integers next to it.
std::optional<Masked> apply_all_but_mask(const View& view, py::handle key) {
    const std::span items = items_of_key(key);
    const auto is_basic = [](PyObject* item) {
        return PyLong_CheckExact(item) || PySlice_Check(item) || item == Py_Ellipsis;
    };
    const auto found = std::ranges::find_if_not(items, is_basic);
    const ArrayObject* array = found != items.end() ? as_array(*found) : nullptr;
    if (array == nullptr || array->view.dtype.kind() != 'b' || array->view.layout.shape.empty() ||
        !std::all_of(found + 1, items.end(), is_basic)) {
        return std::nullopt;
    }
    const Dims& mask_shape = array->view.layout.shape;
    const size_t rank = view.layout.shape.size();
    const size_t ellipses = std::ranges::count(items, Py_Ellipsis);
    const size_t indexed = items.size() - ellipses - 1 + mask_shape.size();
    // Integers count as index arrays, and those that stand apart put their axes first.
    const auto is_advanced = [&](PyObject* item) {
        return item == *found || PyLong_CheckExact(item);
    };
    const auto past_advanced =
        std::find_if_not(std::ranges::find_if(items, is_advanced), items.end(), is_advanced);
    if (ellipses > 1 || indexed > rank || std::any_of(past_advanced, items.end(), is_advanced)) {
        return std::nullopt;
    }

    Selector selector(view.layout);
    size_t axis = 0;
    for (PyObject* item : items) {
        if (item == *found) {
            axis = selector.layout.shape.size();
            if (!std::equal(mask_shape.begin(), mask_shape.end(),
                            view.layout.shape.begin() + selector.axis)) {
                return std::nullopt;
            }
            selector.keep_axes(mask_shape.size());
        } else if (item == Py_Ellipsis) {
            selector.keep_axes(rank - indexed);
        } else if (PySlice_Check(item)) {
            selector.take_slice(item);
        } else {
            selector.take_integer(item);
        }
    }
    selector.keep_axes(rank - selector.axis);
    return Masked{.values = {.storage = view.storage,
                             .dtype = view.dtype,
                             .layout = std::move(selector.layout)},
                  .mask = array->view,
                  .axis = axis};
}

std::optional<Masked> masked_by(const View& view, py::handle key) {
    return allows_selections(view.storage->context) ? apply_all_but_mask(view, key) : std::nullopt;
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
    std::optional<Indexed> chosen = select(array.view, key, false);
    if (!chosen) {
        if (const std::optional<Masked> masked = masked_by(array.view, key)) {
            if (py::object selection = select_later(*masked)) {
                return selection;
            }
        }
        if (const ArrayObject* indices = as_array(key)) {
            const auto pick = indices->view.dtype.kind() == 'b' ? select_small : take_small;
            if (py::object taken = pick(array.view, indices->view)) {
                return taken;
            }
        }
        return engine().hooks.advanced_getitem(py::handle(&array.base), key);
    }
    if (chosen->single_element) {
        return new_result(copy_element(chosen->view));
    }
    if (const View& view = chosen->view; chosen->is_copied) {
        return new_array(evaluate_in_order(view.storage->context, copy_loop(view.dtype),
                                           view.layout.shape, {Operand::of(view)}));
    }
    return new_array(std::move(chosen->view), array.writable);
}

void set_item(ArrayObject& array, py::handle key, py::handle value) {
    check_writable(array);
    if (is_selection(value)) {
        const std::optional<Masked> masked = masked_by(array.view, key);
        // The value may be the key too, which has then been resolved.
        if (masked && is_selection(value) && assign_selection(*masked, peek_at(value.ptr()))) {
            return;
        }
    }
    if (set_element(array.view, key, value)) {
        return;
    }
    if (const std::optional<Indexed> chosen = select(array.view, key, true)) {
        if (!assign_directly(chosen->view, value)) {
            copy_into(chosen->view, read_value(chosen->view, value));
        }
    } else if (as_array(key) == nullptr || !assign_small(array.view, as_array(key)->view, value)) {
        engine().hooks.advanced_setitem(py::handle(&array.base), key, value);
    }
}

}  // namespace grilly
