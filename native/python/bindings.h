// What the binding files share.
#pragma once

#include <pybind11/stl.h>

#include "array/array_object.h"

namespace grilly {

// Every binding that touches arrays or a device takes this.
using Locked = py::call_guard<EngineLock>;

void bind_array_type(py::module_& module);
void bind_arrays(py::module_& module);
void bind_devices(py::module_& module);
void bind_kernels(py::module_& module);

inline py::tuple to_tuple(const Dims& dims) {
    py::tuple result(dims.size());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        PyTuple_SET_ITEM(result.ptr(), axis, py::int_(dims[axis]).release().ptr());
    }
    return result;
}

inline Dims to_dims(py::handle integers) {
    Dims dims;
    for (const py::handle integer : integers) {
        dims.push_back(PyNumber_AsSsize_t(integer.ptr(), PyExc_ValueError));
        if (dims.back() == -1 && PyErr_Occurred() != nullptr) {
            throw py::error_already_set();
        }
    }
    return dims;
}

}  // namespace grilly
