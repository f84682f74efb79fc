#include "storage/dtype.h"

#include <bit>

#include "host/errors.h"
#include "plans/listener.h"

namespace grilly {
namespace {

static_assert(std::endian::native == std::endian::little);

// The usual numbers, for which NumPy's conversion costs more than the arithmetic.
std::optional<uint64_t> plain_bits(DType dtype, PyObject* value) {
    const char kind = dtype.kind();
    const int64_t bits = dtype.item_bytes() * 8;
    const bool is_double = kind == 'f' && bits == 64;
    if (is_double && (PyFloat_CheckExact(value) || Py_TYPE(value) == dtype.descriptor()->typeobj)) {
        return std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(value));
    }
    if (!PyLong_CheckExact(value)) {
        return std::nullopt;
    }
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow == 0 && is_double) {
        return std::bit_cast<uint64_t>(static_cast<double>(number));
    }
    const bool fits = kind == 'i' ? (number < 0 ? ~number : number) >> (bits - 1) == 0
                                  : kind == 'u' && number >= 0 && number >> (bits - 1) <= 1;
    if (overflow != 0 || !fits) {
        return std::nullopt;
    }
    return static_cast<uint64_t>(number) & (UINT64_MAX >> (64 - bits));
}

}  // namespace

void DType::register_all(const std::vector<py::object>& descriptors) {
    // Rows are only ever added, since arrays hold their positions.
    for (const py::object& descriptor : std::span(descriptors).subspan(table().size())) {
        const char kind = descriptor.attr("kind").cast<char>();
        const auto first_equal = std::ranges::find_if(
            descriptors, [&](const py::object& other) { return other.equal(descriptor); });
        rows_.at(row_count_++) = {
            .descriptor = descriptor.inc_ref().ptr(),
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
    if (const std::optional<uint64_t> bits = plain_bits(dtype, value.ptr())) {
        return std::bit_cast<Scalar>(std::array<uint64_t, 2>{*bits, 0});
    }
    Scalar scalar;
    const auto convert = [&] {
        if (PyArray_Pack(dtype.descriptor(), scalar.bytes.data(), value.ptr()) < 0) {
            throw py::error_already_set();
        }
    };
    // NumPy warns of a number that does not fit, which a plan would not repeat.
    if (Listener::current() == nullptr) {
        convert();
    } else if (ErrorScope::flags_error(convert)) {
        note_escape();
    }
    return scalar;
}

}  // namespace grilly
