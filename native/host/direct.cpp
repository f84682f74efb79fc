#include "host/direct.h"

#include "host/at_hand.h"

namespace grilly {
namespace {

constexpr size_t most_direct_inputs = strided::most_arrays - 1;

// The operands of one call.
class DirectCall {
  public:
    // Finds their types, and the shape to which they broadcast.
    bool classify(std::span<const py::handle> objects) {
        for (const py::handle object : objects) {
            OperandType& type = types_[count_++];
            if (const ArrayObject* array = as_array(object)) {
                type.dtype = array->view.dtype;
                if (!admit(array->view)) {
                    return false;
                }
            } else if (at_hand::is_python_number(object)) {
                type.python_type = Py_TYPE(object.ptr());
            } else if (type.dtype = DType::of_scalar(object); !type.dtype) {
                return false;
            }
        }
        return context != nullptr;
    }

    [[nodiscard]] std::span<const OperandType> types() const { return {types_.data(), count_}; }

    // False for an overflow, of which the general path knows what it means for this operation.
    bool read(std::span<const py::handle> objects, const Loop& loop) {
        try {
            for (size_t index = 0; index < count_; ++index) {
                if (const ArrayObject* array = as_array(objects[index])) {
                    inputs_[index] = at_hand::elements_of(array->view);
                } else {
                    numbers_[index] = Scalar::pack(loop.inputs[index], objects[index]);
                    inputs_[index] = at_hand::elements_of(numbers_[index], loop.inputs[index]);
                }
            }
        } catch (const py::error_already_set& error) {
            if (!error.matches(PyExc_OverflowError)) {
                throw;
            }
            return false;
        }
        return true;
    }

    [[nodiscard]] bool run(const Loop& loop, const View& target, bool is_new) const {
        const bool ran =
            strided::run(loop, at_hand::elements_of(target), is_new, {inputs_.data(), count_});
        engine().counters.host_ops += ran ? 1 : 0;
        return ran;
    }

    Context* context = nullptr;
    const Dims* shape = nullptr;
    bool is_in_c_order = true;

  private:
    bool admit(const View& view) {
        if (!at_hand::is_tiny(view) || (context != nullptr && context != &view.storage->context)) {
            return false;
        }
        context = &view.storage->context;
        is_in_c_order = is_in_c_order && at_hand::leads_to_c_order(view.layout);
        const Dims& own = view.layout.shape;
        if (shape == nullptr || shape->empty()) {
            shape = &own;
        } else if (!own.empty() && own != *shape) {
            joined_ = broadcast_shapes(*shape, own);
            if (!joined_ || Layout{.shape = *joined_}.size() > tiny_elements) {
                return false;
            }
            shape = &*joined_;
        }
        return true;
    }

    size_t count_ = 0;
    std::array<OperandType, most_direct_inputs> types_;
    std::array<Scalar, most_direct_inputs> numbers_;
    std::array<strided::Elements, most_direct_inputs> inputs_;
    std::optional<Dims> joined_;
};

}  // namespace

py::object apply_directly(Operation& operation, std::span<const py::handle> objects,
                          bool in_place) {
    DirectCall call;
    if (objects.size() > most_direct_inputs || objects.size() != operation.arity ||
        !call.classify(objects) || !at_hand::may_compute(*call.context) ||
        !(in_place || call.is_in_c_order)) {
        return {};
    }
    const Loop& loop = operation.loop_for(call.types());
    if (!strided::can_run(loop) || !loop.check.is_none() || !call.read(objects, loop)) {
        return {};
    }
    if (!in_place) {
        py::object result = at_hand::new_on_host(*call.context, *call.shape, loop.output);
        return call.run(loop, as_array(result)->view, true) ? result : py::object();
    }
    const View& target = expect_array(objects[0]).view;
    if (target.dtype != loop.output || target.layout.shape != *call.shape ||
        !at_hand::may_write(*target.storage)) {
        return {};
    }
    target.storage->wrote_host();
    return call.run(loop, target, false) ? py::reinterpret_borrow<py::object>(objects[0])
                                         : py::object();
}

}  // namespace grilly
