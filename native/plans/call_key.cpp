#include "plans/call_key.h"

#include "graph/selection.h"
#include "launch/recording.h"

namespace grilly {
namespace {

// Anything longer is data, which costs as much to compare as to convert.
constexpr size_t longest_options_bytes = 4096;
constexpr size_t most_items = 256;
// An optimizer's step takes several for each of a model's parameters.
constexpr size_t most_arrays = 4096;
constexpr int deepest_nesting = 8;
// Kernels are chosen by how their operands are aligned, up to this many elements.
constexpr int64_t alignment_elements = 16;

}  // namespace

CallKey::CallKey(std::span<PyObject* const> arguments, py::handle names) {
    bytes.reserve(192);
    arrays.reserve(4);
    // Python tells a recording what it depends on.
    is_complete = Recording::current() == nullptr;
    for (PyObject* argument : arguments) {
        add(argument, 0);
    }
    append(arguments.size());
    if (names) {
        add(names.ptr(), 0);
    }
}

bool CallKey::has_room() const {
    return bytes.size() - array_bytes_ <= longest_options_bytes && arrays.size() <= most_arrays;
}

void CallKey::add(PyObject* object, int depth) {
    // Resolving a selection makes other keys, which would hide this one's overlaps.
    is_complete = is_complete && has_room() && !is_selection(object);
    const size_t start = bytes.size();
    append_pointer(Py_TYPE(object));
    if (ArrayObject* array = as_array(object)) {
        add_array(*array);
        array_bytes_ += bytes.size() - start;
        if (depth > 0) {
            listed_.push_back(py::reinterpret_borrow<py::object>(object));
        }
    } else if (is_container(object) && depth < deepest_nesting) {
        const std::span items = items_of(object);
        // A long list is searched only if it starts as a list of arrays does.
        if (items.size() > most_items && peek_array(items.front()) == nullptr) {
            is_complete = false;
            return;
        }
        if (!PyTuple_CheckExact(object) && !PyList_CheckExact(object)) {
            add_address(reinterpret_cast<PyObject*>(Py_TYPE(object)));
        }
        append(items.size());
        for (PyObject* item : items) {
            // Lists that hold themselves would multiply.
            if (has_room() || !is_container(item)) {
                add(item, depth + 1);
            }
        }
    } else if (PySlice_Check(object)) {
        const auto& slice = *reinterpret_cast<PySliceObject*>(object);
        is_complete =
            is_complete && add_value(slice.start) && add_value(slice.stop) && add_value(slice.step);
    } else if (PyRange_Check(object)) {
        for (const char* part : {"start", "stop", "step"}) {
            is_complete = is_complete && add_value(py::handle(object).attr(part).ptr());
        }
    } else {
        is_complete = is_complete && add_value(object);
    }
}

void CallKey::add_array(ArrayObject& array) {
    const View& view = array.view;
    if (is_complete) {
        append_pointer(&view.storage->context);
        append(std::array<uint8_t, 5>{
            view.dtype.code, static_cast<uint8_t>(array.writable),
            static_cast<uint8_t>(array.scalar), static_cast<uint8_t>(view.layout.shape.size()),
            static_cast<uint8_t>(view.layout.offset % alignment_elements)});
        for (const Dims* dims : {&view.layout.shape, &view.layout.strides}) {
            bytes.append(reinterpret_cast<const char*>(dims->begin()),
                         dims->size() * sizeof(int64_t));
        }
        // Arrays over one storage are at a fixed distance, and may be one object.
        const bool is_met_again = std::exchange(view.storage->latest_key, serial_) == serial_;
        for (size_t earlier = 0; is_met_again && earlier < arrays.size(); ++earlier) {
            if (const View& other = arrays[earlier]->view; other.storage == view.storage) {
                append('v');
                append(std::ranges::find(arrays, &array) - arrays.begin());
                append(earlier);
                append(view.first_byte() - other.first_byte());
                break;
            }
        }
        append('.');
    }
    arrays.push_back(&array);
}

void CallKey::add_address(PyObject* object) {
    append_pointer(object);
    named_by_address.push_back(py::reinterpret_borrow<py::object>(object));
}

bool CallKey::add_value(PyObject* object) {
    if (object == Py_None || object == Py_Ellipsis || PyBool_Check(object)) {
        append('c');
        append_pointer(object);
    } else if (PyLong_CheckExact(object)) {
        int overflow = 0;
        append('i');
        append(PyLong_AsLongLongAndOverflow(object, &overflow));
        return overflow == 0;
    } else if (PyFloat_CheckExact(object) || PyComplex_CheckExact(object)) {
        append('f');
        append(PyComplex_AsCComplex(object));
    } else if (PyUnicode_CheckExact(object) && PyUnicode_IS_ASCII(object)) {
        append('u');
        append(PyUnicode_GET_LENGTH(object));
        bytes.append(static_cast<const char*>(PyUnicode_DATA(object)),
                     std::min<size_t>(PyUnicode_GET_LENGTH(object), longest_options_bytes));
        return has_room();
    } else if (PyType_Check(object) || DType::is_listed(object) ||
               py::type::handle_of(object).is(engine().hooks.device_type)) {
        append('a');
        add_address(object);
    } else if (const std::optional<DType> dtype = DType::of_scalar(object)) {
        append('n');
        append(dtype->code);
        append(Scalar::pack(*dtype, object));
    } else {
        return false;
    }
    return true;
}

}  // namespace grilly
