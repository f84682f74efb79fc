// The Python object that holds a view.
#pragma once

#include "array/storage.h"

namespace grilly {

struct ArrayObject {
    PyObject base;
    PyObject* weak_references;
    View view;
    bool writable;
};

// Set when the module is imported.
inline PyTypeObject* array_type = nullptr;

inline ArrayObject* as_array(py::handle object) {
    return Py_TYPE(object.ptr()) == array_type ? reinterpret_cast<ArrayObject*>(object.ptr())
                                               : nullptr;
}
// Raises TypeError for anything else.
ArrayObject& expect_array(py::handle object);
// Raises ValueError for a read-only array.
void check_writable(const ArrayObject& array);

py::object new_array(View view, bool writable = true);
void free_array(PyObject* object);

// Another view of the same storage. Raises ValueError if it reaches outside.
py::object new_view(const ArrayObject& array, DType dtype, Layout layout, bool writable);

}  // namespace grilly
