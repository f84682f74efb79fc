// When data that is on the host already may be used as it lies, for loops over elements and rows.
//
// The functions that build on this move no data and make no view. Each gives a null object or false
// for all but the usual case; the general path then runs.
#pragma once

#include <cstring>

#include "launch/recording.h"
#include "plans/listener.h"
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
