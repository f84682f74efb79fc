#include "storage/dtype.h"

#include <bit>
#include <cstring>

namespace grilly {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename Number>
bool put(Scalar& scalar, Number number, size_t size_bytes = sizeof(Number)) {
    std::memcpy(scalar.bytes.data(), &number, sizeof(number));
    std::fill(scalar.bytes.begin() + size_bytes, scalar.bytes.begin() + sizeof(number),
              std::byte{});
    return true;
}

// The usual numbers, for which NumPy's conversion costs more than the arithmetic.
bool pack_plainly(DType dtype, PyObject* value, Scalar& scalar) {
    const char kind = dtype.kind();
    const int64_t bits = dtype.item_bytes() * 8;
    const bool is_double = kind == 'f' && bits == 64;
    if (!PyLong_CheckExact(value)) {
        return is_double &&
               (PyFloat_CheckExact(value) || Py_TYPE(value) == dtype.descriptor()->typeobj) &&
               put(scalar, PyFloat_AS_DOUBLE(value));
    }
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow != 0) {
        return false;
    }
    if (is_double) {
        return put(scalar, static_cast<double>(number));
    }
    const bool fits = kind == 'i' ? (number < 0 ? ~number : number) >> (bits - 1) == 0
                                  : kind == 'u' && number >= 0 && number >> (bits - 1) <= 1;
    return fits && put(scalar, number, dtype.item_bytes());
}

}  // namespace

void DType::register_all(const std::vector<py::object>& descriptors) {
    // Rows are only ever added, since arrays hold their positions.
    for (const py::object& descriptor : std::span(descriptors).subspan(table().size())) {
        const char kind = descriptor.attr("kind").cast<char>();
        const auto first_equal = std::ranges::find_if(
            descriptors, [&](const py::object& other) { return other.equal(descriptor); });
        rows_.at(row_count_++) =
            {.descriptor = descriptor.inc_ref().ptr(),
             .item_bytes = descriptor.attr("itemsize").cast<int64_t>(),
             .kind = kind == 'V' ? 'f' : kind,  // NumPy calls bfloat16 void
             .first_equal_code = static_cast<uint8_t>(first_equal - descriptors.begin())};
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

std::optional<DType> DType::of_scalar(py::handle object) {
    for (const Row& row : table()) {
        if (reinterpret_cast<PyArray_Descr*>(row.descriptor)->typeobj == Py_TYPE(object.ptr())) {
            return from(row.descriptor);
        }
    }
    return std::nullopt;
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
    if (!pack_plainly(dtype, value.ptr(), scalar) &&
        PyArray_Pack(dtype.descriptor(), scalar.bytes.data(), value.ptr()) < 0) {
        throw py::error_already_set();
    }
    return scalar;
}

}  // namespace grilly
