// The Python and NumPy headers, configured alike for every file.
#pragma once

#include <pybind11/pybind11.h>

#include <span>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL grilly_numpy_api
#ifndef GRILLY_DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#define NO_IMPORT_UFUNC
#include <numpy/arrayobject.h>
#include <numpy/npy_math.h>
#include <numpy/ufuncobject.h>

namespace grilly {

namespace py = pybind11;

// Must run before any other use of NumPy.
void import_numpy();

// Takes over a new reference; null means that a Python exception is set.
inline py::object owned(PyObject* object) {
    if (object == nullptr) {
        throw py::error_already_set();
    }
    return py::reinterpret_steal<py::object>(object);
}

// For callers that do not hold the engine's lock. `names` are those of the last arguments.
py::object call_python(py::handle function, std::span<PyObject* const> arguments,
                       py::handle names = {});

}  // namespace grilly
