#include "storage/array_object.h"

#include <bit>
#include <cstdlib>

#include "graph/selection.h"

namespace grilly {
namespace {

constexpr size_t most_spare_scalars = 32;

void attach(ArrayObject& array) {
    Storage& storage = *array.view.storage;
    ++storage.arrays;
    array.owner = Py_XNewRef(storage.first_array);
    if (array.owner == nullptr) {
        storage.first_array = &array.base;
    }
}

// Returns the reference to the owner.
py::object detach(ArrayObject& array) {
    Storage& storage = *array.view.storage;
    --storage.arrays;
    if (storage.first_array == &array.base) {
        storage.first_array = nullptr;
    }
    storage.update_orphan_state();
    return py::reinterpret_steal<py::object>(array.owner);
}

std::vector<ArrayObject*>& spare_scalars(Context& context, DType dtype) {
    return context.spare_scalars[std::countr_zero(static_cast<uint64_t>(dtype.item_bytes()))];
}

// Takes a dropped scalar as it is, with its storage, if nothing else knows of either.
bool keep_as_spare(ArrayObject& array) {
    const View& view = array.view;
    if (!view.storage->can_be_renewed() || view.storage.use_count() != 1 ||
        view.storage->first_array != &array.base || array.weak_references != nullptr ||
        !view.layout.shape.empty() || view.dtype.item_bytes() != view.storage->size_bytes) {
        return false;
    }
    std::vector<ArrayObject*>& spares = spare_scalars(view.storage->context, view.dtype);
    if (spares.size() == most_spare_scalars) {
        return false;
    }
    spares.push_back(&array);
    return true;
}

}  // namespace

ArrayObject& expect_array(py::handle object) {
    ArrayObject* array = as_array(object);
    if (array == nullptr) {
        throw py::type_error(std::string("expected a Grilly array, not ") +
                             Py_TYPE(object.ptr())->tp_name);
    }
    return *array;
}

void check_writable(const ArrayObject& array) {
    if (!array.writable) {
        throw py::value_error("assignment destination is read-only; write to a copy");
    }
}

py::object new_array(View view, bool writable) {
    ArrayObject* array = PyObject_New(ArrayObject, array_type);
    py::object result = owned(reinterpret_cast<PyObject*>(array));
    array->weak_references = nullptr;
    new (&array->view) View(std::move(view));
    array->selection = nullptr;
    array->writable = writable;
    array->scalar = false;
    attach(*array);
    return result;
}

py::object new_result(View view) {
    py::object result = new_array(std::move(view));
    ArrayObject& array = *as_array(result);
    array.scalar = array.view.layout.shape.empty();
    return result;
}

py::object new_scalar(Context& context, DType dtype) {
    std::vector<ArrayObject*>& spares = spare_scalars(context, dtype);
    if (spares.empty()) {
        View view = View::allocate(context, {}, dtype);
        view.storage->host_side();
        view.storage->wrote_host();
        view.storage->is_renewable = !view.storage->workspace;
        return new_result(std::move(view));
    }
    ArrayObject& array = *spares.back();
    spares.pop_back();
    array.view.storage->renew();
    array.view.dtype = dtype;
    array.writable = array.scalar = true;
    return owned(PyObject_Init(&array.base, array_type));
}

void free_array(PyObject* object) {
    auto* array = reinterpret_cast<ArrayObject*>(object);
    if (keep_as_spare(*array)) {
        Py_DECREF(array_type);
        return;
    }
    // Before any Python can run, which might find it in the list of selections.
    const std::shared_ptr<MaskCopy> mask = array->selection ? array->selection->mask : nullptr;
    delete array->selection;
    // First, since a weak reference's callback might make another view of the storage.
    const py::object owner = detach(*array);
    if (array->weak_references != nullptr) {
        PyObject_ClearWeakRefs(object);
    }
    array->view.~View();
    PyObject_Free(object);
    Py_DECREF(array_type);
}

void rebind(ArrayObject& array, View view) {
    if (view.storage == array.view.storage) {
        array.view = std::move(view);
    } else {
        const py::object owner = detach(array);
        std::swap(array.view, view);
        attach(array);
    }
    array.scalar = array.scalar && array.view.layout.shape.empty();
}

py::object new_view(const ArrayObject& array, DType dtype, Layout layout, bool writable) {
    check_shape(layout.shape, dtype.item_bytes());
    const int64_t capacity = array.view.storage->size_bytes / dtype.item_bytes();
    bool inside = layout.strides.size() == layout.shape.size();
    if (inside && layout.size() > 0) {
        // Bounding each term first keeps the span from overflowing.
        inside = layout.offset >= 0 && layout.offset < capacity;
        for (size_t axis = 0; inside && axis < layout.shape.size(); ++axis) {
            const int64_t steps = layout.shape[axis] - 1;
            inside = steps == 0 || std::abs(layout.strides[axis]) <= capacity / steps;
        }
        inside = inside && Span{.end = capacity}.contains(layout.span());
    }
    if (!inside) {
        throw py::value_error("a view of shape " + to_string(layout.shape) + " and strides " +
                              to_string(layout.strides) + " reaches outside the array");
    }
    return new_array({.storage = array.view.storage, .dtype = dtype, .layout = std::move(layout)},
                     writable && array.writable);
}

int64_t checked_index(int64_t index, int64_t extent, size_t axis) {
    if (index < -extent || index >= extent) {
        throw py::index_error("index " + std::to_string(index) + " is out of bounds for axis " +
                              std::to_string(axis) + " with size " + std::to_string(extent));
    }
    return index < 0 ? index + extent : index;
}

}  // namespace grilly
