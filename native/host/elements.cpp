#include "host/elements.h"

#include "host/at_hand.h"

namespace grilly {
namespace {

// Out of bounds for any axis. Returning an optional would cost a tenth of reading an element.
constexpr int64_t no_index = INT64_MAX;

int64_t peek_index(PyObject* item) {
    if (PyLong_CheckExact(item)) {
        int overflow = 0;
        const int64_t index = PyLong_AsLongLongAndOverflow(item, &overflow);
        return overflow == 0 ? index : no_index;
    }
    if (Py_TYPE(item) == &PyLongArrType_Type) {
        return PyNumber_AsSsize_t(item, nullptr);
    }
    const ArrayObject* array = as_array(item);
    return array != nullptr && array->view.dtype.kind() != 'b'
               ? peek_integer(array->view).value_or(no_index)
               : no_index;
}

// Null also for an index out of bounds.
char* find_element(const View& view, PyObject* key) {
    const std::span items = PyTuple_CheckExact(key)
                                ? std::span(PySequence_Fast_ITEMS(key), PyTuple_GET_SIZE(key))
                                : std::span(&key, 1);
    const Layout& layout = view.layout;
    if (items.size() != layout.shape.size() || !view.storage->is_on_host()) {
        return nullptr;
    }
    int64_t offset = layout.offset;
    for (size_t axis = 0; axis < items.size(); ++axis) {
        const int64_t index = peek_index(items[axis]);
        const int64_t extent = layout.shape[axis];
        if (index < -extent || index >= extent) {
            return nullptr;
        }
        offset += (index < 0 ? index + extent : index) * layout.strides[axis];
    }
    return at_hand::address_of(view, offset);
}

}  // namespace

std::optional<int64_t> peek_integer(const View& view) {
    const char kind = view.dtype.kind();
    if (kind == 'f' || kind == 'c' || !view.layout.shape.empty() || !view.storage->is_on_host() ||
        !at_hand::is_unheard()) {
        return std::nullopt;
    }
    const char* element = at_hand::address_of(view, view.layout.offset);
    const bool is_signed = kind == 'i';
    switch (view.dtype.item_bytes()) {
        case 1:
            return is_signed ? int64_t{at_hand::load<int8_t>(element)}
                             : int64_t{at_hand::load<uint8_t>(element)};
        case 2:
            return is_signed ? int64_t{at_hand::load<int16_t>(element)}
                             : int64_t{at_hand::load<uint16_t>(element)};
        case 4:
            return is_signed ? int64_t{at_hand::load<int32_t>(element)}
                             : int64_t{at_hand::load<uint32_t>(element)};
        default:
            const auto number = at_hand::load<int64_t>(element);
            return is_signed || number >= 0 ? std::optional(number) : std::nullopt;
    }
}

py::object get_element(const View& view, py::handle key) {
    const char* element = find_element(view, key.ptr());
    if (element == nullptr || !at_hand::is_unheard()) {
        return {};
    }
    py::object result = new_scalar(view.storage->context, view.dtype);
    at_hand::copy_one(as_array(result)->view.storage->host, element, view.dtype.item_bytes());
    return result;
}

bool set_element(const View& view, py::handle key, py::handle value) {
    Storage& storage = *view.storage;
    char* element = find_element(view, key.ptr());
    if (element == nullptr || !at_hand::may_write(storage) ||
        !at_hand::may_compute(storage.context)) {
        return false;
    }
    if (const ArrayObject* array = as_array(value)) {
        const View& source = array->view;
        if (!source.layout.shape.empty() || !source.storage->is_on_host() ||
            &source.storage->context != &storage.context) {
            return false;
        }
        char* const given = at_hand::address_of(source, source.layout.offset);
        if (source.dtype == view.dtype) {
            at_hand::copy_one(element, given, view.dtype.item_bytes());
        } else if (array->scalar && view.dtype.kind() == 'i' && source.dtype.kind() != 'c') {
            // NumPy refuses a scalar that a signed integer cannot hold, where a cast would wrap.
            const Scalar fitted = at_hand::widened(source.dtype, given, view.dtype);
            at_hand::copy_one(element, fitted.bytes.data(), view.dtype.item_bytes());
        } else {
            return false;
        }
    } else if (at_hand::is_python_number(value) || DType::of_scalar(value)) {
        at_hand::copy_one(element, Scalar::pack(view.dtype, value).bytes.data(),
                          view.dtype.item_bytes());
    } else {
        return false;
    }
    storage.wrote_host();
    ++engine().counters.host_ops;
    return true;
}

}  // namespace grilly
