#include "storage/dtype.h"

#include <span>

namespace grilly {

void DType::register_all(const std::vector<py::object>& descriptors) {
    // Rows are only ever added, since arrays hold their positions.
    for (const py::object& descriptor : std::span(descriptors).subspan(table().size())) {
        const char kind = descriptor.attr("kind").cast<char>();
        const auto first_equal = std::ranges::find_if(
            descriptors, [&](const py::object& other) { return other.equal(descriptor); });
        table().push_back(
            {.descriptor = descriptor.inc_ref().ptr(),
             .item_bytes = descriptor.attr("itemsize").cast<int64_t>(),
             .kind = kind == 'V' ? 'f' : kind,  // NumPy calls bfloat16 void
             .first_equal_code = static_cast<uint8_t>(first_equal - descriptors.begin())});
    }
}

DType DType::from(py::handle descriptor) {
    for (size_t code = 0; code < table().size(); ++code) {
        if (table()[code].descriptor == descriptor.ptr()) {
            return {.code = static_cast<uint8_t>(code),
                    .first_equal_code = table()[code].first_equal_code};
        }
    }
    // One type can have several objects, such as one with metadata. Python knows the usual
    // one, registers it if it is loaded on first use, and refuses a type that is not ours.
    return from(py::module_::import("grilly._runtime._dtypes").attr("as_dtype")(descriptor));
}

DType DType::of_type(int type_number) {
    return from(owned(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type_number))));
}

DType DType::int64() {
    static const DType found = of_type(NPY_INT64);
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
