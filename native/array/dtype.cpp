#include "array/dtype.h"

namespace grilly {

void DType::register_all(const std::vector<py::object>& descriptors) {
    table().clear();
    for (const py::object& descriptor : descriptors) {
        const char kind = descriptor.attr("kind").cast<char>();
        table().push_back({.descriptor = descriptor.inc_ref().ptr(),
                           .item_bytes = descriptor.attr("itemsize").cast<int64_t>(),
                           .kind = kind == 'V' ? 'f' : kind});  // NumPy calls bfloat16 void
    }
}

DType DType::from(py::handle descriptor) {
    for (size_t code = 0; code < table().size(); ++code) {
        if (table()[code].descriptor == descriptor.ptr()) {
            return {.code = static_cast<uint8_t>(code)};
        }
    }
    // One type can have several objects, such as `long` and `long long`.
    for (size_t code = 0; code < table().size(); ++code) {
        if (py::handle(table()[code].descriptor).equal(descriptor)) {
            return {.code = static_cast<uint8_t>(code)};
        }
    }
    throw py::type_error("dtype " + std::string(py::str(descriptor)) +
                         " is not supported: Grilly arrays hold booleans and numbers");
}

DType DType::int64() {
    static const DType found =
        from(owned(reinterpret_cast<PyObject*>(PyArray_DescrFromType(NPY_INT64))));
    return found;
}

Scalar Scalar::pack(DType dtype, py::handle value) {
    Scalar scalar;
    if (PyArray_Pack(dtype.descriptor(), scalar.bytes.data(), value.ptr()) < 0) {
        throw py::error_already_set();
    }
    return scalar;
}

}  // namespace grilly
