// All that the steps of a call may depend on: its arrays but for their contents, and its options.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/array_object.h"

namespace grilly {

// A tuple, a named tuple or a list. Keys and patterns look inside these.
inline bool is_container(py::handle object) {
    return PyTuple_Check(object.ptr()) || PyList_CheckExact(object.ptr());
}

inline std::span<PyObject* const> items_of(py::handle container) {
    return {PySequence_Fast_ITEMS(container.ptr()),
            static_cast<size_t>(PySequence_Fast_GET_SIZE(container.ptr()))};
}

class CallKey {
  public:
    // `names` are those of the last arguments, as a vectorcall passes them, or null.
    CallKey(std::span<PyObject* const> arguments, py::handle names);

    std::string bytes;
    // False if an argument can change or is too long, such as a NumPy array or a function.
    bool is_complete = true;
    std::vector<ArrayObject*> arrays;
    std::vector<py::object> named_by_address;  // whoever keeps `bytes` must keep these alive

  private:
    template <typename Plain>
    void append(const Plain& value) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
    }
    [[nodiscard]] bool has_room() const;
    void append_pointer(const void* pointer) { append(reinterpret_cast<uintptr_t>(pointer)); }
    void add(PyObject* object, int depth);
    void add_array(ArrayObject& array);
    void add_address(PyObject* object);
    bool add_value(PyObject* object);

    static inline uint64_t count_made_ = 0;

    uint64_t serial_ = ++count_made_;
    size_t array_bytes_ = 0;
    std::vector<py::object> listed_;  // another thread may take an array out of its list
};

}  // namespace grilly
