// The Python object that holds a view.
#pragma once

#include "storage/other_threads.h"
#include "storage/storage.h"

namespace grilly {

struct Selection;

struct ArrayObject {
    PyObject base;
    PyObject* weak_references;
    View view;
    PyObject* owner;       // the first array over the storage, or null if this is it
    Selection* selection;  // owned; while there is one, `view` is not the array's: see selection.h
    bool writable;
    // A 0-d result stands for a NumPy scalar: `+=` rebinds its name, and it can be hashed.
    bool scalar;
};

// Set when the module is imported.
inline PyTypeObject* array_type = nullptr;

// Gives a selection its view, which waits for the device.
void resolve_selection(ArrayObject& array);

// For code that knows of selections. Of any array, the dtype and the device are right.
inline ArrayObject& peek_at(PyObject* object) {
    auto& array = *reinterpret_cast<ArrayObject*>(object);
    if (OtherThreads::is_any_watching()) [[unlikely]] {
        OtherThreads::note_use(array.view.storage->serial);
    }
    return array;
}

// Every other use of an array from Python begins here. It can raise.
inline ArrayObject& self_of(PyObject* object) {
    ArrayObject& array = peek_at(object);
    if (array.selection != nullptr) [[unlikely]] {
        resolve_selection(array);
    }
    return array;
}

inline ArrayObject* peek_array(py::handle object) {
    return Py_TYPE(object.ptr()) == array_type ? &peek_at(object.ptr()) : nullptr;
}
inline ArrayObject* as_array(py::handle object) {
    return Py_TYPE(object.ptr()) == array_type ? &self_of(object.ptr()) : nullptr;
}
// Raises TypeError for anything else.
ArrayObject& expect_array(py::handle object);
// Raises ValueError for a read-only array.
void check_writable(const ArrayObject& array);

py::object new_array(View view, bool writable = true);
// As `new_array`, and a scalar if it has no axes.
py::object new_result(View view);
// An uninitialised scalar on the host. Loops over elements make and drop one at every step.
py::object new_scalar(Context& context, DType dtype);
void free_array(PyObject* object);
// Makes the same object a view of something else, as NumPy's `resize` does.
void rebind(ArrayObject& array, View view);

// Another view of the same storage. Raises ValueError if it reaches outside.
py::object new_view(const ArrayObject& array, DType dtype, Layout layout, bool writable);

// Counts a negative index from the end. Raises IndexError.
int64_t checked_index(int64_t index, int64_t extent, size_t axis);

inline py::tuple to_tuple(const Dims& dims) {
    py::tuple result(dims.size());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        PyTuple_SET_ITEM(result.ptr(), axis, py::int_(dims[axis]).release().ptr());
    }
    return result;
}

inline Dims to_dims(py::handle integers) {
    const py::object items = owned(PySequence_Tuple(integers.ptr()));
    Dims dims;
    for (Py_ssize_t at = 0; at < PyTuple_GET_SIZE(items.ptr()); ++at) {
        dims.push_back(PyNumber_AsSsize_t(PyTuple_GET_ITEM(items.ptr(), at), PyExc_ValueError));
        if (dims.back() == -1 && PyErr_Occurred() != nullptr) {
            throw py::error_already_set();
        }
    }
    return dims;
}

}  // namespace grilly
