// What a Function can try before it makes a key. Each gives None for all but its usual case.
#include "graph/apply.h"
#include "host/direct.h"
#include "host/tiny.h"
#include "python/bindings.h"

namespace grilly {
namespace {

// Arrays and numbers of no subclass, with an array among them.
bool are_plain_operands(Objects objects) {
    const auto is_array = [](PyObject* object) { return peek_array(object) != nullptr; };
    return std::ranges::any_of(objects, is_array) &&
           std::ranges::all_of(objects, [&](PyObject* object) {
               return is_array(object) || PyFloat_CheckExact(object) || PyLong_CheckExact(object) ||
                      PyBool_Check(object) || PyComplex_CheckExact(object) ||
                      DType::of_scalar(object);
           });
}

py::object small_product(Objects arguments) {
    if (arguments.size() != 2 || as_array(arguments[0]) == nullptr ||
        as_array(arguments[1]) == nullptr) {
        return py::none();
    }
    const py::object product =
        multiply_small(as_array(arguments[0])->view, as_array(arguments[1])->view);
    return product ? product : py::none();
}

// An operation and its identity come before the call's own arguments.
py::object small_reduction(Objects arguments) {
    if (arguments.size() != 3 || as_array(arguments[2]) == nullptr) {
        return py::none();
    }
    const py::object result = reduce_directly(py::handle(arguments[0]).cast<Operation&>(),
                                              arguments[1], as_array(arguments[2])->view);
    return result ? result : py::none();
}

// The arguments are those of `__array_ufunc__`: the array, the ufunc, the method and the operands.
PyObject* forward_ufunc(PyObject* /*module*/, PyObject* const* first, Py_ssize_t count) {
    return translated([&]() -> py::object {
        const Objects arguments(first, count);
        if (count <= 3 || PyUnicode_Check(arguments[2]) == 0 ||
            PyUnicode_CompareWithASCIIString(arguments[2], "__call__") != 0 ||
            !are_plain_operands(arguments.subspan(3))) {
            return py::none();
        }
        PyObject* ours = PyDict_GetItem(engine().hooks.ufuncs.ptr(), arguments[1]);
        return ours != nullptr ? call_python(ours, arguments.subspan(3)) : py::none();
    });
}

PyObject* apply_plainly(PyObject* capsule, PyObject* const* first, Py_ssize_t count) {
    return guarded([&]() -> py::object {
        auto& operation = *static_cast<Operation*>(PyCapsule_GetPointer(capsule, nullptr));
        const Objects arguments(first, count);
        std::array<py::handle, 2> operands;
        if (arguments.size() != operation.arity || arguments.size() > operands.size() ||
            !are_plain_operands(arguments)) {
            return py::none();
        }
        std::ranges::copy(arguments, operands.begin());
        return apply_operation(operation, std::span(operands).first(arguments.size()));
    });
}

}  // namespace

void bind_shortcuts(py::module_& module) {
    static std::array methods{PyMethodDef{.ml_name = "forward_ufunc",
                                          .ml_meth = as_method(forward_ufunc),
                                          .ml_flags = METH_FASTCALL},
                              PyMethodDef{}};
    if (PyModule_AddFunctions(module.ptr(), methods.data()) < 0) {
        throw py::error_already_set();
    }
    bind_hot<small_product>(module, "small_product");
    bind_hot<small_reduction>(module, "small_reduction");
    module.def("operation_shortcut", [](const py::object& given) {
        static PyMethodDef method{.ml_name = "apply_plainly",
                                  .ml_meth = as_method(apply_plainly),
                                  .ml_flags = METH_FASTCALL};
        // The reference is never given back: the table's operations last as long as the process.
        const py::capsule operation(&given.inc_ref().cast<Operation&>());
        return owned(PyCFunction_New(&method, operation.ptr()));
    });
}

}  // namespace grilly
