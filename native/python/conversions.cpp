// bool(x), int(x), float(x), operator.index(x) and hash(x), which loops over elements call often.
#include "host/elements.h"
#include "host/host.h"
#include "plans/listener.h"
#include "python/bindings.h"

namespace grilly {
namespace {

// For a read that gives Python no number with a fraction, which observers do not hear of.
Listener::Scope unobserved() {
    note_escape();
    return Listener::Scope(nullptr);
}

// As `guarded`, for a body that reads a lone element. Other threads go on while it is compiled.
template <typename Body>
PyObject* reading(PyObject* self, Body body) {
    return translated([&] {
        if (const View& view = self_of(self).view; view.layout.size() == 1) {
            wait_for_kernels_of(view);
        }
        const EngineLock lock;
        return body();
    });
}

py::object only_element(PyObject* self, const std::string& wanted) {
    const View& view = self_of(self).view;
    if (!view.layout.shape.empty()) {
        throw py::type_error("only a 0-d array converts to a Python " + wanted + ", not shape " +
                             to_string(view.layout.shape));
    }
    if (view.dtype.kind() == 'c') {
        throw py::type_error("cannot convert " + view.dtype.name() + " to a Python " + wanted);
    }
    return read_element(view);
}

PyObject* to_int(PyObject* self) {
    const Listener::Scope muted = unobserved();
    return reading(self, [&] { return owned(PyNumber_Long(only_element(self, "int").ptr())); });
}

PyObject* to_float(PyObject* self) {
    return reading(self, [&] { return owned(PyNumber_Float(only_element(self, "float").ptr())); });
}

PyObject* to_index(PyObject* self) {
    if (const std::optional<int64_t> number = peek_integer(peek_at(self).view);
        number && peek_at(self).view.dtype.kind() != 'b') {
        return PyLong_FromLongLong(*number);
    }
    return guarded([&] {
        const DType dtype = self_of(self).view.dtype;
        if (dtype.kind() != 'i' && dtype.kind() != 'u') {
            throw py::type_error("only an integer array can be an index, not one of " +
                                 dtype.name());
        }
        return owned(PyNumber_Index(only_element(self, "index").ptr()));
    });
}

int to_bool(PyObject* self) {
    if (const std::optional<int64_t> number = peek_integer(peek_at(self).view)) {
        return static_cast<int>(*number != 0);
    }
    const Listener::Scope muted = unobserved();
    const auto element = py::reinterpret_steal<py::object>(reading(self, [&] {
        const View& view = self_of(self).view;
        if (view.layout.size() != 1) {
            throw py::value_error("the truth value of an array of shape " +
                                  to_string(view.layout.shape) + " is ambiguous; use any or all");
        }
        return read_element(view);
    }));
    return element ? PyObject_IsTrue(element.ptr()) : -1;
}

Py_hash_t to_hash(PyObject* self) {
    if (!peek_at(self).scalar) {
        return PyObject_HashNotImplemented(self);
    }
    const auto element = py::reinterpret_steal<py::object>(
        guarded([&] { return read_element(self_of(self).view); }));
    if (!element) {
        return -1;
    }
    // The hash of a NaN is its address, and each read makes a new object.
    const auto differs = py::reinterpret_steal<py::object>(
        PyObject_RichCompare(element.ptr(), element.ptr(), Py_NE));
    if (!differs) {
        return -1;
    }
    return PyObject_IsTrue(differs.ptr()) == 1 ? 0 : PyObject_Hash(element.ptr());
}

}  // namespace

std::vector<PyType_Slot> conversion_slots() {
    return {slot(Py_nb_bool, to_bool), slot(Py_nb_int, to_int), slot(Py_nb_float, to_float),
            slot(Py_nb_index, to_index), slot(Py_tp_hash, to_hash)};
}

}  // namespace grilly
