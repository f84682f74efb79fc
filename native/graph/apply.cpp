#include "graph/apply.h"

#include "graph/elementwise.h"
#include "graph/masking.h"
#include "host/direct.h"
#include "storage/placement.h"

namespace grilly {
namespace {

bool is_numpy_scalar(py::handle object) { return PyArray_IsScalar(object.ptr(), Generic); }

PyTypeObject* python_scalar_type(py::handle object) {
    for (PyTypeObject* type : {&PyBool_Type, &PyLong_Type, &PyFloat_Type, &PyComplex_Type}) {
        if (PyObject_TypeCheck(object.ptr(), type)) {
            return type;
        }
    }
    return nullptr;
}

// The operands of one call, each an array or a scalar.
class Call {
  public:
    Call(Operation& operation, std::span<const py::handle> given)
        : operation_(operation), count_(given.size()) {
        if (count_ != operation.arity || count_ > most_operands) {
            throw py::type_error(operation.name + ": wrong number of operands");
        }
        for (size_t index = 0; index < count_; ++index) {
            objects_[index] = py::reinterpret_borrow<py::object>(given[index]);
            if (const ArrayObject* array = peek_array(given[index])) {
                join_context(context, array->view, operation.name);
            }
        }
        for (size_t index = 0; index < count_; ++index) {
            if (peek_array(objects_[index]) == nullptr && !is_scalar(objects_[index])) {
                convert(index);
            }
        }
        resolve();
    }

    [[nodiscard]] Dims broadcast_shape() const {
        Dims shape;
        for (size_t index = 0; index < count_; ++index) {
            if (const ArrayObject* array = as_array(objects_[index])) {
                std::optional<Dims> joined = broadcast_shapes(shape, array->view.layout.shape);
                if (!joined) {
                    throw py::value_error(
                        operation_.name +
                        ": operands could not be broadcast together with shapes " +
                        to_string(shape) + " " + to_string(array->view.layout.shape));
                }
                shape = std::move(*joined);
            }
        }
        return shape;
    }

    template <auto reach = as_array>
    [[nodiscard]] Vector<Operand> operands() const {
        if (!loop->check.is_none()) {
            loop->check(*objects());
        }
        Vector<Operand> result;
        result.reserve(count_);
        for (size_t index = 0; index < count_; ++index) {
            if (const ArrayObject* array = reach(objects_[index])) {
                result.push_back(Operand::of(array->view));
            } else {
                const DType dtype = types_[index].dtype.value_or(loop->inputs[index]);
                result.push_back(Operand::of(dtype, Scalar::pack(dtype, objects_[index])));
            }
        }
        return result;
    }

    // The result as a selection, or null.
    [[nodiscard]] py::object on_selections() const {
        limit_selections();
        std::array<py::handle, most_operands> handles;
        std::ranges::copy(objects_, handles.begin());
        try {
            return map_selections(*loop, std::span(handles).first(count_), operands<peek_array>());
        } catch (const py::error_already_set& error) {
            if (!error.matches(PyExc_OverflowError)) {
                throw;
            }
            return {};  // the general path knows what an overflow means for this operation
        }
    }

    [[nodiscard]] py::tuple objects() const {
        py::tuple result(count_);
        for (size_t index = 0; index < count_; ++index) {
            result[index] = objects_[index];
        }
        return result;
    }

    Context* context = nullptr;
    const Loop* loop = nullptr;

  private:
    void convert(size_t index) {
        const py::object device = context != nullptr ? context->device : py::none();
        objects_[index] = engine().hooks.asarray(objects_[index], py::arg("device") = device);
        join_context(context, expect_array(objects_[index]).view, operation_.name);
    }

    void resolve() {
        // Scalars alone go to the default device.
        if (context == nullptr) {
            const py::object array = engine().hooks.asarray(false);
            context = &expect_array(array).view.storage->context;
        }
        for (size_t index = 0; index < count_; ++index) {
            const py::object& object = objects_[index];
            if (const ArrayObject* array = peek_array(object)) {
                types_[index].dtype = array->view.dtype;
            } else if (is_numpy_scalar(object)) {
                const std::optional<DType> usual = DType::of_scalar(object);
                types_[index].dtype = usual ? *usual : DType::from(object.attr("dtype"));
            } else {
                types_[index].python_type = python_scalar_type(object);
            }
        }
        loop = &operation_.loop_for(std::span(types_).first(count_), context->emulates_float64);
    }

    Operation& operation_;
    size_t count_;
    std::array<py::object, most_operands> objects_;
    std::array<OperandType, most_operands> types_;
};

// NumPy's "same kind" casting.
bool can_hold(DType target, DType result) {
    constexpr std::string_view kinds = "buifc";
    return kinds.find(result.kind()) <= kinds.find(target.kind());
}

bool apply_to_selection(Operation& operation, ArrayObject& target,
                        std::span<const py::handle> objects) {
    if (objects.empty() || peek_array(objects[0]) != &target) {
        return false;
    }
    const Call call(operation, objects);
    const py::object result =
        can_hold(target.view.dtype, call.loop->output) ? call.on_selections() : py::object();
    return result && target.selection != nullptr &&
           overwrite_selection(target, peek_at(result.ptr()));
}

}  // namespace

bool is_scalar(py::handle object) {
    return python_scalar_type(object) != nullptr || is_numpy_scalar(object);
}

bool is_operand(py::handle object) {
    if (peek_array(object) != nullptr || python_scalar_type(object) != nullptr) {
        return true;
    }
    if (PyArray_CheckExact(object.ptr())) {
        auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
        return DType::is_listed(reinterpret_cast<PyObject*>(PyArray_DESCR(array)));
    }
    return is_numpy_scalar(object) &&
           (DType::of_scalar(object) || DType::is_listed(object.attr("dtype")));
}

py::object apply_operation(Operation& operation, std::span<const py::handle> objects) {
    if (std::ranges::any_of(objects, is_selection)) {
        if (py::object result = Call(operation, objects).on_selections()) {
            return result;
        }
    }
    if (py::object result = apply_directly(operation, objects, false)) {
        return result;
    }
    const Call call(operation, objects);
    const Dims shape = call.broadcast_shape();
    Vector<Operand> operands;
    try {
        operands = call.operands();
    } catch (const py::error_already_set& error) {
        if (operation.on_overflow.is_none() || !error.matches(PyExc_OverflowError)) {
            throw;
        }
        return operation.on_overflow(*call.objects());
    }
    return new_result(evaluate_in_order(*call.context, *call.loop, shape, std::move(operands)));
}

void apply_into(Operation& operation, ArrayObject& target, std::span<const py::handle> objects) {
    check_writable(target);
    if (target.selection != nullptr) {
        if (apply_to_selection(operation, target, objects)) {
            return;
        }
        resolve_selection(target);
    }
    if (!objects.empty() && as_array(objects[0]) == &target &&
        apply_directly(operation, objects, true)) {
        return;
    }
    Call call(operation, objects);
    join_context(call.context, target.view, operation.name);
    if (!can_hold(target.view.dtype, call.loop->output)) {
        throw py::type_error(operation.name + ": cannot store a result of dtype " +
                             call.loop->output.name() + " in place in an array of dtype " +
                             target.view.dtype.name());
    }
    evaluate_loop_into(target.view, *call.loop, call.operands());
}

}  // namespace grilly
