// What a Function can try before it makes a key. Each gives None for all but its usual case.
#include "graph/apply.h"
#include "graph/selection.h"
#include "host/moves.h"
#include "host/reductions.h"
#include "host/tiny.h"
#include "python/bindings.h"
#include "storage/placement.h"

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

// Null unless the first of from one to `most` arguments is an array with axes.
const ArrayObject* leading_array(Objects arguments, size_t most = 1) {
    const ArrayObject* array =
        arguments.empty() || arguments.size() > most ? nullptr : as_array(arguments[0]);
    return array != nullptr && !array->view.layout.shape.empty() ? array : nullptr;
}

std::optional<size_t> axis_of(const View& view, PyObject* given) {
    const auto count = static_cast<int64_t>(view.layout.shape.size());
    int overflow = 0;
    const int64_t axis =
        PyLong_CheckExact(given) ? PyLong_AsLongLongAndOverflow(given, &overflow) : count;
    if (overflow != 0 || axis < -count || axis >= count) {
        return std::nullopt;
    }
    return axis < 0 ? axis + count : axis;
}

py::object small_product(Objects arguments) {
    if (arguments.size() != 2 || as_array(arguments[0]) == nullptr ||
        as_array(arguments[1]) == nullptr) {
        return {};
    }
    return multiply_small(as_array(arguments[0])->view, as_array(arguments[1])->view);
}

// An operation and its identity come before the call's own arguments.
py::object small_reduction(Objects arguments) {
    const ArrayObject* array =
        arguments.size() > 2 ? leading_array(arguments.subspan(2), 2) : nullptr;
    if (array == nullptr || !array->view.storage->is_on_host()) {
        return {};
    }
    const bool has_axis = arguments.size() == 4 && arguments[3] != Py_None;
    const std::optional<size_t> axis = has_axis ? axis_of(array->view, arguments[3]) : std::nullopt;
    if (has_axis && !axis) {
        return {};
    }
    return reduce_directly(py::handle(arguments[0]).cast<Operation&>(), arguments[1], array->view,
                           axis);
}

template <auto compute, auto... options>
py::object of_one_array(Objects arguments) {
    const ArrayObject* array = leading_array(arguments);
    return array != nullptr ? compute(array->view, options...) : py::object();
}

// The copy of a selection is another, and need not wait.
py::object small_copy(Objects arguments) {
    return std::ranges::any_of(arguments, is_selection) ? py::object()
                                                        : of_one_array<copy_directly>(arguments);
}

template <auto rearranged>
py::object whole_view(Objects arguments) {
    const ArrayObject* array = leading_array(arguments);
    if (array == nullptr || array->view.layout.size() == 0) {
        return {};
    }
    const View& view = array->view;
    return new_array(
        {.storage = view.storage, .dtype = view.dtype, .layout = (view.layout.*rearranged)()},
        array->writable);
}

enum class Join : uint8_t { along_axis, horizontally, vertically, along_new_axis };

template <Join how>
py::object small_join(Objects arguments) {
    if (arguments.empty() || arguments.size() > (how == Join::along_axis ? 2 : 1) ||
        !(PyTuple_CheckExact(arguments[0]) || PyList_CheckExact(arguments[0])) ||
        PySequence_Fast_GET_SIZE(arguments[0]) > tiny_elements) {
        return {};
    }
    const py::object tuple = owned(PySequence_Tuple(arguments[0]));
    const Objects parts(PySequence_Fast_ITEMS(tuple.ptr()), PyTuple_GET_SIZE(tuple.ptr()));
    if (how == Join::along_new_axis) {
        return stack_directly(parts);
    }
    const ArrayObject* first = leading_array(parts, parts.size());
    if (first == nullptr) {
        return {};
    }
    const bool is_vector = first->view.layout.shape.size() == 1;
    if (how == Join::vertically && is_vector) {
        return stack_directly(parts);
    }
    std::optional<size_t> axis = how == Join::horizontally && !is_vector ? 1 : 0;
    if (arguments.size() == 2) {
        axis = axis_of(first->view, arguments[1]);
    }
    return axis ? join_directly(parts, *axis) : py::object();
}

// The keyword `axis` may stand for the argument at `axis_position`. Any other declines.
template <py::object (*function)(Objects), Py_ssize_t axis_position = -1>
void bind_shortcut(py::module_& module, const char* name) {
    const auto call = [](PyObject* /*module*/, PyObject* const* first, Py_ssize_t count,
                         PyObject* names) {
        return guarded([&]() -> py::object {
            const Py_ssize_t named = names != nullptr ? PyTuple_GET_SIZE(names) : 0;
            if (named > 0 &&
                (named > 1 || count != axis_position ||
                 PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "axis") != 0)) {
                return py::none();
            }
            py::object result = function(Objects(first, count + named));
            return result ? std::move(result) : py::none();
        });
    };
    static PyMethodDef method{
        .ml_name = name, .ml_meth = as_method(+call), .ml_flags = METH_FASTCALL | METH_KEYWORDS};
    module.attr(name) =
        owned(PyCFunction_NewEx(&method, module.ptr(), module.attr("__name__").ptr()));
}

// The arguments are those of `__array_ufunc__`: the array, the ufunc, the method and the operands.
PyObject* forward_ufunc(PyObject* /*module*/, PyObject* const* first, Py_ssize_t count,
                        PyObject* names) {
    return translated([&]() -> py::object {
        const Objects arguments(first, count);
        if (names != nullptr || count <= 3 || PyUnicode_Check(arguments[2]) == 0 ||
            PyUnicode_CompareWithASCIIString(arguments[2], "__call__") != 0 ||
            !are_plain_operands(arguments.subspan(3))) {
            return py::none();
        }
        PyObject* ours = PyDict_GetItem(engine().hooks.ufuncs.ptr(), arguments[1]);
        return ours != nullptr ? call_python(ours, arguments.subspan(3)) : py::none();
    });
}

PyObject* apply_plainly(PyObject* capsule, PyObject* const* first, Py_ssize_t count,
                        PyObject* names) {
    return guarded([&]() -> py::object {
        auto& operation = *static_cast<Operation*>(PyCapsule_GetPointer(capsule, nullptr));
        const Objects arguments(first, count);
        std::array<py::handle, 2> operands;
        if (names != nullptr || arguments.size() != operation.arity ||
            arguments.size() > operands.size() || !are_plain_operands(arguments)) {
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
                                          .ml_flags = METH_FASTCALL | METH_KEYWORDS},
                              PyMethodDef{}};
    if (PyModule_AddFunctions(module.ptr(), methods.data()) < 0) {
        throw py::error_already_set();
    }
    bind_shortcut<small_product>(module, "small_product");
    bind_shortcut<small_reduction, 3>(module, "small_reduction");
    bind_shortcut<of_one_array<find_extreme_directly, true>>(module, "small_argmax");
    bind_shortcut<of_one_array<find_extreme_directly, false>>(module, "small_argmin");
    bind_shortcut<of_one_array<norm_directly>>(module, "small_norm");
    bind_shortcut<small_copy>(module, "small_copy");
    bind_shortcut<small_join<Join::along_axis>, 1>(module, "small_concat");
    bind_shortcut<small_join<Join::horizontally>>(module, "small_hstack");
    bind_shortcut<small_join<Join::vertically>>(module, "small_vstack");
    bind_shortcut<small_join<Join::along_new_axis>>(module, "small_stack");
    bind_shortcut<whole_view<&Layout::transposed>>(module, "plain_transpose");
    bind_shortcut<whole_view<&Layout::mirrored>>(module, "plain_flip");
    module.def("operation_shortcut", [](const py::object& given) {
        static PyMethodDef method{.ml_name = "apply_plainly",
                                  .ml_meth = as_method(apply_plainly),
                                  .ml_flags = METH_FASTCALL | METH_KEYWORDS};
        // The reference is never given back: the table's operations last as long as the process.
        const py::capsule operation(&given.inc_ref().cast<Operation&>());
        return owned(PyCFunction_New(&method, operation.ptr()));
    });
}

}  // namespace grilly
