// The array type's slots. They bypass pybind11, whose dispatch alone costs more than an operation.
// grilly/array/_ndarray/_array_object.py adds the methods that are not hot.
//
// There is no buffer protocol: `torch.asarray` would read any buffer as bytes of float32.
#include "graph/apply.h"
#include "graph/elementwise.h"
#include "graph/indexing.h"
#include "graph/selection.h"
#include "host/errors.h"
#include "plans/listener.h"
#include "python/bindings.h"

// Needs Python.h before it.
#include <structmember.h>

namespace grilly {
namespace {

// An operation's name as a template argument.
template <size_t Length>
struct Name {
    constexpr Name(const char (&literal)[Length]) { std::copy_n(literal, Length, text); }
    char text[Length];
};

template <Name name>
Operation& operation() {
    static Operation& found = operation_named(name.text);
    return found;
}

py::object operate(Operation& operation, std::span<const py::handle> operands) {
    if (!traps_errors()) {
        return apply_operation(operation, operands);
    }
    py::list arguments;
    for (const py::handle operand : operands) {
        arguments.append(operand);
    }
    return engine().hooks.trap_operator(operation.name, *arguments);
}

// As `guarded`, for a slot whose floating-point errors are signalled under this name.
template <typename Body>
PyObject* signalling(const char* name, Body body) {
    return guarded([&] {
        ErrorScope errors;
        py::object result = body();
        errors.signal(name);
        return result;
    });
}

template <Name name>
PyObject* unary(PyObject* self) {
    return signalling(name.text,
                      [&] { return operate(operation<name>(), std::array{py::handle(self)}); });
}

template <Name name>
PyObject* binary(PyObject* left, PyObject* right) {
    return signalling(name.text, [&] {
        const std::array operands{py::handle(left), py::handle(right)};
        if (!is_operand(left) || !is_operand(right)) {
            return engine().hooks.other_operator(name.text, operands[0], operands[1], false);
        }
        return operate(operation<name>(), operands);
    });
}

template <Name name>
PyObject* in_place(PyObject* self, PyObject* other) {
    // Python then computes a new value with the plain operator.
    if (peek_at(self).scalar) {
        Py_RETURN_NOTIMPLEMENTED;
    }
    return signalling(name.text, [&] {
        const std::array both{py::handle(self), py::handle(other)};
        if (!is_operand(other)) {
            return engine().hooks.other_operator(name.text, both[0], both[1], true);
        }
        const std::span operands = std::span(both).first(operation<name>().arity);
        if (traps_errors()) {
            operate(operation<name>(), operands);
        }
        apply_into(operation<name>(), peek_at(self), operands);
        return py::reinterpret_borrow<py::object>(self);
    });
}

// x ** 2 is common enough to deserve a kernel without the general power.
bool is_square(PyObject* base, PyObject* exponent) {
    int overflow = 0;
    return peek_array(base) != nullptr && PyLong_CheckExact(exponent) &&
           PyLong_AsLongAndOverflow(exponent, &overflow) == 2;
}

PyObject* power(PyObject* base, PyObject* exponent, PyObject* modulus) {
    if (modulus != Py_None) {
        Py_RETURN_NOTIMPLEMENTED;
    }
    return is_square(base, exponent) ? unary<"square">(base) : binary<"pow">(base, exponent);
}

PyObject* power_in_place(PyObject* base, PyObject* exponent, PyObject* /*modulus*/) {
    return is_square(base, exponent) ? in_place<"square">(base, exponent)
                                     : in_place<"pow">(base, exponent);
}

PyObject* compare(PyObject* left, PyObject* right, int relation) {
    constexpr std::array<binaryfunc, 6> by_relation{binary<"less">,    binary<"less_equal">,
                                                    binary<"equal">,   binary<"not_equal">,
                                                    binary<"greater">, binary<"greater_equal">};
    // As in NumPy, each element differs from None and from text.
    if ((relation == Py_EQ || relation == Py_NE) &&
        (right == Py_None || PyUnicode_Check(right) || PyBytes_Check(right))) {
        return guarded([&] {
            const View& view = self_of(left).view;
            const DType dtype = DType::of_type(NPY_BOOL);
            const Operand answer =
                Operand::of(dtype, Scalar::pack(dtype, py::bool_(relation == Py_NE)));
            return new_result(evaluate_loop(view.storage->context, copy_loop(dtype),
                                            view.layout.shape, {answer}));
        });
    }
    return by_relation[relation](left, right);
}

PyObject* subscript(PyObject* self, PyObject* key) {
    return guarded([&] { return get_item(self_of(self), key); });
}

// pandas and others take an object without this slot for a scalar.
PyObject* item(PyObject* self, Py_ssize_t index) {
    return guarded([&] {
        // Python has counted a negative index from the end already.
        if (index < 0) {
            throw py::index_error("index out of bounds");
        }
        return get_item(self_of(self), py::int_(index));
    });
}

int assign_subscript(PyObject* self, PyObject* key, PyObject* value) {
    PyObject* outcome = signalling("cast", [&] {
        if (value == nullptr) {
            throw py::value_error("cannot delete array elements");
        }
        set_item(self_of(self), key, value);
        return py::none();
    });
    Py_XDECREF(outcome);
    return outcome == nullptr ? -1 : 0;
}

Py_ssize_t length(PyObject* self) {
    if (is_selection(self)) {
        const auto resolved = py::reinterpret_steal<py::object>(translated([&] {
            resolve_selection(peek_at(self));
            return py::none();
        }));
        if (!resolved) {
            return -1;
        }
    }
    const Dims& shape = peek_at(self).view.layout.shape;
    if (shape.empty()) {
        PyErr_SetString(PyExc_TypeError, "len() of unsized object");
        return -1;
    }
    return shape[0];
}

// array-api-extra and array-api-compat, also as SciPy and scikit-learn carry them, take whatever
// passes for a `float` to be Python's own, and then fail on its type.
bool is_asked_by_standards_helper() {
    PyObject* globals = PyEval_GetGlobals();
    PyObject* name = globals != nullptr ? PyDict_GetItemString(globals, "__name__") : nullptr;
    if (name == nullptr || !PyUnicode_Check(name) || !PyUnicode_IS_ASCII(name)) {
        return false;
    }
    const std::string_view module(static_cast<const char*>(PyUnicode_DATA(name)));
    return module.find("array_api_extra.") != std::string_view::npos ||
           module.find("array_api_compat.") != std::string_view::npos;
}

// With `peek_at`, asking a selection does not resolve it.
template <auto read, auto reach = self_of>
PyGetSetDef attribute(const char* name, const char* doc) {
    const getter get = [](PyObject* self, void* /*closure*/) {
        return translated([&] { return py::object(read(reach(self))); });
    };
    return {.name = name, .get = get, .doc = doc};
}

PyGetSetDef* attributes() {
    using Self = const ArrayObject&;
    static std::array all{
        attribute<[](Self self) { return to_tuple(self.view.layout.shape); }>(
            "shape", "The extent of each axis."),
        attribute<[](Self self) { return py::int_(resolved_rank(self)); }, peek_at>(
            "ndim", "The number of axes."),
        attribute<[](Self self) { return py::int_(self.view.layout.size()); }>(
            "size", "The number of elements."),
        attribute<[](Self self) {
            return py::reinterpret_borrow<py::object>(self.view.dtype.object());
        },
                  peek_at>("dtype", "The type of the elements, as a NumPy dtype."),
        attribute<[](Self self) { return self.view.storage->context.device; }, peek_at>(
            "device", "The grilly.Device that holds the array."),
        // `isinstance` honours this, so a scalar takes the branch for numbers. `type` does not.
        attribute<[](Self self) {
            PyTypeObject* type = self.scalar && !is_asked_by_standards_helper()
                                     ? self.view.dtype.descriptor()->typeobj
                                     : array_type;
            return py::reinterpret_borrow<py::object>(reinterpret_cast<PyObject*>(type));
        },
                  peek_at>("__class__",
                           "The array type, or for a scalar NumPy's type of that dtype."),
        attribute<[](Self self) { return to_tuple(self.view.layout.strides); }>("_strides",
                                                                                nullptr),
        attribute<[](Self self) { return py::int_(self.view.layout.offset); }>("_offset", nullptr),
        attribute<[](Self self) {
            note_escape();
            return py::reinterpret_borrow<py::object>(self.owner != nullptr ? self.owner : Py_None);
        }>("_owner", nullptr),
        attribute<[](Self self) { return py::bool_(self.view.storage->arrays > 1); }>("_has_views",
                                                                                      nullptr),
        attribute<[](Self self) { return py::bool_(self.writable); }>("_writable", nullptr),
        attribute<[](Self self) { return py::bool_(self.scalar); }, peek_at>("_is_scalar", nullptr),
        attribute<[](Self self) {
            note_escape();
            return py::int_(self.view.storage->size_bytes);
        }>("_storage_size", nullptr),
        PyGetSetDef{}};
    return all.data();
}

// A program that has changed its import still gets NumPy's arrays, from other libraries and for
// text or dates, and they must take its branch for arrays.
PyObject* is_instance(PyObject* /*type*/, PyObject* object) {
    return PyBool_FromLong(
        static_cast<long>(peek_array(object) != nullptr || PyArray_Check(object)));
}

PyTypeObject* make_metatype() {
    static std::array methods{
        PyMethodDef{.ml_name = "__instancecheck__", .ml_meth = is_instance, .ml_flags = METH_O},
        PyMethodDef{}};
    std::array slots{slot(Py_tp_base, &PyType_Type), slot(Py_tp_methods, methods.data()),
                     PyType_Slot{}};
    PyType_Spec specification{
        .name = "grilly.array.ndarray_type", .flags = Py_TPFLAGS_DEFAULT, .slots = slots.data()};
    return reinterpret_cast<PyTypeObject*>(owned(PyType_FromSpec(&specification)).release().ptr());
}

}  // namespace

void bind_array_type(py::module_& module) {
    static std::array members{PyMemberDef{.name = "__weaklistoffset__",
                                          .type = T_PYSSIZET,
                                          .offset = sizeof(PyObject),
                                          .flags = READONLY},
                              PyMemberDef{}};
    std::vector slots{slot(Py_tp_dealloc, free_array),
                      slot(Py_tp_getset, attributes()),
                      slot(Py_tp_members, members.data()),
                      slot(Py_tp_richcompare, compare),
                      slot(Py_mp_length, length),
                      slot(Py_sq_length, length),
                      slot(Py_sq_item, item),
                      slot(Py_mp_subscript, subscript),
                      slot(Py_mp_ass_subscript, assign_subscript),
                      slot(Py_nb_negative, unary<"negative">),
                      slot(Py_nb_positive, unary<"positive">),
                      slot(Py_nb_absolute, unary<"abs">),
                      slot(Py_nb_invert, unary<"bitwise_invert">),
                      slot(Py_nb_add, binary<"add">),
                      slot(Py_nb_subtract, binary<"subtract">),
                      slot(Py_nb_multiply, binary<"multiply">),
                      slot(Py_nb_true_divide, binary<"divide">),
                      slot(Py_nb_floor_divide, binary<"floor_divide">),
                      slot(Py_nb_remainder, binary<"remainder">),
                      slot(Py_nb_power, power),
                      slot(Py_nb_and, binary<"bitwise_and">),
                      slot(Py_nb_or, binary<"bitwise_or">),
                      slot(Py_nb_xor, binary<"bitwise_xor">),
                      slot(Py_nb_lshift, binary<"bitwise_left_shift">),
                      slot(Py_nb_rshift, binary<"bitwise_right_shift">),
                      slot(Py_nb_inplace_add, in_place<"add">),
                      slot(Py_nb_inplace_subtract, in_place<"subtract">),
                      slot(Py_nb_inplace_multiply, in_place<"multiply">),
                      slot(Py_nb_inplace_true_divide, in_place<"divide">),
                      slot(Py_nb_inplace_floor_divide, in_place<"floor_divide">),
                      slot(Py_nb_inplace_remainder, in_place<"remainder">),
                      slot(Py_nb_inplace_power, power_in_place),
                      slot(Py_nb_inplace_and, in_place<"bitwise_and">),
                      slot(Py_nb_inplace_or, in_place<"bitwise_or">),
                      slot(Py_nb_inplace_xor, in_place<"bitwise_xor">),
                      slot(Py_nb_inplace_lshift, in_place<"bitwise_left_shift">),
                      slot(Py_nb_inplace_rshift, in_place<"bitwise_right_shift">)};
    std::ranges::copy(conversion_slots(), std::back_inserter(slots));
    slots.emplace_back();
    PyType_Spec specification{.name = "grilly.array.ndarray",
                              .basicsize = sizeof(ArrayObject),
                              .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_SEQUENCE,
                              .slots = slots.data()};
    const py::object type = owned(PyType_FromSpec(&specification));
    array_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
    // Python 3.11 lacks PyType_FromMetaclass.
    Py_SET_TYPE(array_type, make_metatype());
    module.attr("Array") = type;
}

}  // namespace grilly
