// When data that is on the host already may be used as it lies, for loops over elements and rows.
//
// The functions that build on this move no data and make no view. Each gives a null object or false
// for all but the usual case; the general path then runs.
#pragma once

#include <cstring>

#include "host/strided.h"
#include "launch/recording.h"
#include "plans/listener.h"
#include "storage/array_object.h"
#include "storage/placement.h"

namespace grilly::at_hand {

inline bool is_unheard() {
    return Listener::current() == nullptr && Recording::current() == nullptr;
}

inline bool may_compute(const Context& context) {
    return (context.is_cpu() || !engine().options.strict) && is_unheard();
}

inline bool may_write(const Storage& storage) {
    return storage.readers.empty() && is_cheap_to_write_on_host(storage);
}

inline char* address_of(const View& view, int64_t offset) {
    return reinterpret_cast<char*>(view.storage->host) + (offset * view.dtype.item_bytes());
}

// Whether it is on the host, and has a few elements.
inline bool is_tiny(const View& view) {
    const int64_t size = view.layout.size();
    return size > 0 && size <= tiny_elements && view.storage->is_on_host();
}

// Whether a result that is laid out like it is in C order.
inline bool leads_to_c_order(const Layout& layout) {
    int64_t outer = INT64_MAX;
    for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
        const int64_t spacing = std::abs(layout.strides[axis]);
        if (layout.shape[axis] > 1 && spacing != 0 && spacing > std::exchange(outer, spacing)) {
            return false;
        }
    }
    return true;
}

inline strided::Elements elements_of(const View& view) {
    return {
        .first = address_of(view, view.layout.offset), .dtype = view.dtype, .layout = &view.layout};
}

inline strided::Elements elements_of(Scalar& number, DType dtype) {
    return {.first = reinterpret_cast<char*>(number.bytes.data()), .dtype = dtype};
}

inline py::object new_on_host(Context& context, const Dims& shape, DType dtype) {
    if (shape.empty()) {
        return new_scalar(context, dtype);
    }
    View view = View::allocate(context, shape, dtype);
    view.storage->host_side();
    view.storage->wrote_host();
    return new_array(std::move(view));
}

inline bool is_python_number(py::handle object) {
    return PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr());
}

template <typename Number>
Number load(const void* element) {
    Number number;
    std::memcpy(&number, element, sizeof(number));
    return number;
}

// A size that is known here makes the copy one instruction.
inline void copy_one(void* target, const void* source, int64_t item_bytes) {
    if (item_bytes == 8) {
        std::memmove(target, source, 8);
    } else if (item_bytes == 4) {
        std::memmove(target, source, 4);
    } else {
        std::memmove(target, source, item_bytes);
    }
}

// An operation only ever widens its operands, and that is exact by way of a Python number.
inline Scalar widened(DType from, char* element, DType to) {
    return Scalar::pack(to, owned(PyArray_Scalar(element, from.descriptor(), nullptr)));
}

}  // namespace grilly::at_hand
