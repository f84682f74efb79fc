// What the binding files share.
#pragma once

#include <pybind11/stl.h>

#include <span>

#include "storage/array_object.h"
#include "vulkan/error.h"

namespace grilly {

// Every binding that touches arrays or a device takes this.
using Locked = py::call_guard<EngineLock>;

// For a function that Python calls without pybind11.
template <typename Body>
PyObject* translated(Body body) {
    try {
        return body().release().ptr();
    } catch (py::error_already_set& error) {
        error.restore();
    } catch (const py::builtin_exception& error) {
        error.set_error();
    } catch (const vulkan::OutOfMemory& error) {
        PyErr_SetString(PyExc_MemoryError, error.what());
    } catch (const std::bad_alloc&) {
        PyErr_NoMemory();
    } catch (const std::invalid_argument& error) {
        PyErr_SetString(PyExc_ValueError, error.what());
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_RuntimeError, error.what());
    }
    return nullptr;
}

template <typename Body>
PyObject* guarded(Body body) {
    return translated([&] {
        const EngineLock lock;
        return body();
    });
}

using Objects = std::span<PyObject* const>;

template <typename Function>
PyCFunction as_method(Function* function) {
    return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

inline void expect_count(Objects arguments, size_t count) {
    if (arguments.size() != count) {
        throw py::type_error("expected " + std::to_string(count) + " positional arguments");
    }
}

// Adds a function of positional arguments that bypasses pybind11, since every launch calls it.
template <py::object (*function)(Objects)>
void bind_hot(py::module_& module, const char* name, const char* doc = nullptr) {
    const auto call = [](PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
        return guarded([&] { return function(Objects(arguments, count)); });
    };
    static std::array methods{
        PyMethodDef{
            .ml_name = name, .ml_meth = as_method(+call), .ml_flags = METH_FASTCALL, .ml_doc = doc},
        PyMethodDef{}};
    if (PyModule_AddFunctions(module.ptr(), methods.data()) < 0) {
        throw py::error_already_set();
    }
}

void bind_array_type(py::module_& module);
void bind_arrays(py::module_& module);
void bind_callables(py::module_& module);
void bind_devices(py::module_& module);
void bind_forms(py::module_& module);
void bind_guards(py::module_& module);
void bind_kernels(py::module_& module);
void bind_recordings(py::module_& module);
void bind_shortcuts(py::module_& module);
void bind_work(py::module_& module);

// The slots that turn an array of one element into a Python object.
std::vector<PyType_Slot> conversion_slots();

template <typename Function>
PyType_Slot slot(int id, Function* function) {
    return {.slot = id, .pfunc = reinterpret_cast<void*>(function)};
}

}  // namespace grilly
