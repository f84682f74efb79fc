// The types Function, Primitive and Sampling, whose warm calls run no Python, and Observer.
#include "host/sampling.h"
#include "plans/function.h"
#include "plans/observer.h"
#include "plans/primitive.h"
#include "python/bindings.h"

// Needs Python.h before it.
#include <structmember.h>

namespace grilly {
namespace {

// Like a Python function, it has attributes, binds as a method, and is pickled by its name.
struct CallableObject {
    PyObject base;
    vectorcallfunc vectorcall;
    PyObject* attributes;
    PyObject* weak_references;
    void* callee;
};

CallableObject& callable_of(PyObject* object) { return *reinterpret_cast<CallableObject*>(object); }

template <typename Callee>
Callee& callee_of(PyObject* object) {
    return *static_cast<Callee*>(callable_of(object).callee);
}

template <typename Callee>
PyObject* call(PyObject* self, PyObject* const* arguments, size_t flagged_count, PyObject* names) {
    return translated([&] {
        const size_t named = names != nullptr ? items_of(names).size() : 0;
        return callee_of<Callee>(self).call(
            self, Objects(arguments, PyVectorcall_NARGS(flagged_count) + named),
            named > 0 ? names : nullptr);
    });
}

template <typename Callee>
PyObject* make_callable(PyTypeObject* type, PyObject* arguments, PyObject* /*named*/) {
    return translated([&] {
        expect_count(items_of(arguments), 1);
        py::object self = owned(type->tp_alloc(type, 0));
        callable_of(self.ptr()).vectorcall = call<Callee>;
        callable_of(self.ptr()).callee =
            new Callee(py::reinterpret_borrow<py::object>(items_of(arguments)[0]));
        return self;
    });
}

// Each cycle passes through a dict or a function, which the collector can clear.
template <typename Callee>
int traverse(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(callable_of(self).attributes);
    if (callable_of(self).callee != nullptr) {
        for (const py::handle reference : callee_of<Callee>(self).references()) {
            Py_VISIT(reference.ptr());
        }
    }
    return 0;
}

template <typename Callee>
void free_callable(PyObject* self) {
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs(self);
    Py_XDECREF(callable_of(self).attributes);
    delete static_cast<Callee*>(callable_of(self).callee);
    PyTypeObject* type = Py_TYPE(self);
    type->tp_free(self);
    Py_DECREF(type);
}

PyObject* bind(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
    return instance == nullptr ? Py_NewRef(self) : PyMethod_New(self, instance);
}

PyObject* name_of(PyObject* self, PyObject* /*unused*/) {
    return PyObject_GetAttrString(self, "__qualname__");
}

PyObject* describe(PyObject* self) {
    return translated(
        [&] { return py::str("<function {}>").format(py::handle(self).attr("__qualname__")); });
}

template <auto member>
PyGetSetDef setting(const char* name) {
    return {.name = name,
            .get =
                [](PyObject* self, void* /*closure*/) {
                    return translated([&]() -> py::object {
                        return py::make_tuple(callee_of<Function>(self).*member)[0];
                    });
                },
            .set =
                [](PyObject* self, PyObject* value, void* /*closure*/) {
                    auto& field = callee_of<Function>(self).*member;
                    PyObject* outcome = translated([&] {
                        field = py::handle(value != nullptr ? value : Py_None)
                                    .cast<std::remove_reference_t<decltype(field)>>();
                        return py::none();
                    });
                    Py_XDECREF(outcome);
                    return outcome == nullptr ? -1 : 0;
                }};
}

template <typename Callee>
PyGetSetDef key_count() {
    return {.name = "_key_count", .get = [](PyObject* self, void* /*closure*/) {
                return PyLong_FromSize_t(callee_of<Callee>(self).count_keys());
            }};
}

template <typename Callee, typename... Settings>
py::object make_callable_type(const char* name, Settings... settings) {
    const auto offset = [](const char* of, Py_ssize_t bytes) {
        return PyMemberDef{.name = of, .type = T_PYSSIZET, .offset = bytes, .flags = READONLY};
    };
    static std::array members{
        offset("__vectorcalloffset__", offsetof(CallableObject, vectorcall)),
        offset("__dictoffset__", offsetof(CallableObject, attributes)),
        offset("__weaklistoffset__", offsetof(CallableObject, weak_references)), PyMemberDef{}};
    static std::array properties{PyGetSetDef{.name = "__dict__", .get = PyObject_GenericGetDict},
                                 settings..., PyGetSetDef{}};
    static std::array methods{
        PyMethodDef{.ml_name = "__reduce__", .ml_meth = name_of, .ml_flags = METH_NOARGS},
        PyMethodDef{}};
    std::array slots{slot(Py_tp_new, make_callable<Callee>),
                     slot(Py_tp_dealloc, free_callable<Callee>),
                     slot(Py_tp_traverse, traverse<Callee>),
                     slot(Py_tp_call, PyVectorcall_Call),
                     slot(Py_tp_descr_get, bind),
                     slot(Py_tp_repr, describe),
                     slot(Py_tp_members, members.data()),
                     slot(Py_tp_getset, properties.data()),
                     slot(Py_tp_methods, methods.data()),
                     PyType_Slot{}};
    PyType_Spec specification{.name = name,
                              .basicsize = sizeof(CallableObject),
                              .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE |
                                       Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                                       Py_TPFLAGS_METHOD_DESCRIPTOR,
                              .slots = slots.data()};
    return owned(PyType_FromSpec(&specification));
}

}  // namespace

void bind_callables(py::module_& module) {
    module.attr("Function") = make_callable_type<Function>(
        "grilly._native.Function", key_count<Function>(), setting<&Function::shortcut>("_shortcut"),
        setting<&Function::plans_without_arrays>("_plans_without_arrays"));
    module.attr("Primitive") =
        make_callable_type<Primitive>("grilly._native.Primitive", key_count<Primitive>());
    module.attr("Sampling") = make_callable_type<Sampling>("grilly._native.Sampling");
    module.def("forget_plans", [] {
        engine().habits = {};
        PlanCache::forget_all();
    });
    module.def("note_escape", note_escape);
    module.def("is_observed", is_observed);
    module.def("locate", locate);
    py::class_<Observer>(module, "Observer")
        .def(py::init<py::object, py::iterable>())
        .def("__enter__", &Observer::start)
        .def("__exit__", [](Observer& self, const py::args& /*failure*/) { self.stop(); });
}

}  // namespace grilly
