// Compares Python's variables with what a recording of `grilly.jit` found in them.
#include <bit>

#include "python/bindings.h"

namespace grilly {
namespace {

// As `Test` in grilly/_runtime/_jit/_places.py.
enum class Test : uint8_t { item, attribute, size, contents, call };

// Identity, or for numbers, text and tuples of them, equality in type and bits.
bool same(PyObject* left, PyObject* right) {
    if (left == right) {
        return true;
    }
    if (Py_TYPE(left) != Py_TYPE(right)) {
        return false;
    }
    if (PyFloat_Check(left)) {
        return std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(left)) ==
               std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(right));
    }
    if (PyTuple_Check(left)) {
        return std::ranges::equal(Objects(PySequence_Fast_ITEMS(left), Py_SIZE(left)),
                                  Objects(PySequence_Fast_ITEMS(right), Py_SIZE(right)), same);
    }
    return (PyLong_CheckExact(left) || PyUnicode_CheckExact(left) || PyBytes_CheckExact(left)) &&
           py::handle(left).equal(py::handle(right));
}

// A list's items, or a dict's keys and values in turn. `absent` stands for any.
bool has_contents(PyObject* container, Objects expected, PyObject* absent) {
    const auto matches = [absent](PyObject* found, PyObject* wanted) {
        return wanted == absent || same(found, wanted);
    };
    if (PyList_Check(container)) {
        return std::ranges::equal(Objects(PySequence_Fast_ITEMS(container), Py_SIZE(container)),
                                  expected, matches);
    }
    if (std::cmp_not_equal(2 * PyDict_Size(container), expected.size())) {
        return false;
    }
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t position = 0, at = 0; PyDict_Next(container, &position, &key, &value) != 0;
         at += 2) {
        if (!same(key, expected[at]) || !matches(value, expected[at + 1])) {
            return false;
        }
    }
    return true;
}

PyObject* item_of(PyObject* container, PyObject* key) {
    if (!PyList_Check(container)) {
        return PyDict_GetItem(container, key);
    }
    const Py_ssize_t at = PyLong_AsSsize_t(key);
    return at < PyList_GET_SIZE(container) ? PyList_GET_ITEM(container, at) : nullptr;
}

bool holds(PyObject* check, PyObject* absent) {
    PyObject* holder = PyTuple_GET_ITEM(check, 1);
    PyObject* key = PyTuple_GET_ITEM(check, 2);
    PyObject* expected = PyTuple_GET_ITEM(check, 3);
    switch (static_cast<Test>(PyLong_AsLong(PyTuple_GET_ITEM(check, 0)))) {
        case Test::item: {
            PyObject* found = item_of(holder, key);
            return same(found != nullptr ? found : absent, expected);
        }
        case Test::attribute:
            return same(py::getattr(holder, key, absent).ptr(), expected);
        case Test::size:
            return PyDict_Size(holder) == PyLong_AsSsize_t(expected);
        case Test::contents:
            return has_contents(holder, {PySequence_Fast_ITEMS(expected), py::len(expected)},
                                absent);
        case Test::call:
            return same(owned(PyObject_CallOneArg(key, holder)).ptr(), expected);
    }
    return false;
}

py::object all_hold(Objects arguments) {
    expect_count(arguments, 2);
    const Objects checks(PySequence_Fast_ITEMS(arguments[0]), Py_SIZE(arguments[0]));
    return py::bool_(
        std::ranges::all_of(checks, [&](PyObject* check) { return holds(check, arguments[1]); }));
}

}  // namespace

void bind_guards(py::module_& module) { bind_hot<all_hold>(module, "all_hold"); }

}  // namespace grilly
