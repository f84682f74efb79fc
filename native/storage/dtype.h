// The element types. Python lists them; here a dtype is a position in that list.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/python_api.h"

namespace grilly {

class DType {
  public:
    static void register_all(const std::vector<py::object>& descriptors);
    // Raises TypeError for a dtype outside the list.
    static DType from(py::handle descriptor);
    static bool is_listed(py::handle descriptor) {
        return std::ranges::find(table(), descriptor.ptr(), &Row::descriptor) != table().end();
    }
    // Nothing unless the object is NumPy's scalar of a listed dtype.
    static std::optional<DType> of_scalar(py::handle object);
    static DType of_type(int type_number);
    static DType int64();

    [[nodiscard]] py::handle object() const { return table()[code].descriptor; }
    [[nodiscard]] PyArray_Descr* descriptor() const {
        return reinterpret_cast<PyArray_Descr*>(object().ptr());
    }
    [[nodiscard]] int64_t item_bytes() const { return table()[code].item_bytes; }
    // NumPy's letter: b, i, u, f or c.
    [[nodiscard]] char kind() const { return table()[code].kind; }
    [[nodiscard]] bool needs_float64() const {
        return (kind() == 'f' && item_bytes() == 8) || item_bytes() == 16;
    }
    [[nodiscard]] std::string name() const { return py::str(object()); }

    bool operator==(const DType& other) const { return first_equal_code == other.first_equal_code; }

    uint8_t code = 0;
    // `long` and `long long` have a row each, and are equal where they have one size.
    uint8_t first_equal_code = 0;

  private:
    struct Row {
        PyObject* descriptor;
        int64_t item_bytes;
        char kind;
        uint8_t first_equal_code;
    };
    static std::span<const Row> table() { return {rows_.data(), row_count_}; }

    static inline std::array<Row, 32> rows_{};
    static inline size_t row_count_ = 0;
};

// One element's bytes.
struct alignas(16) Scalar {
    // Converts as NumPy does, so a Python integer out of range raises OverflowError.
    static Scalar pack(DType dtype, py::handle value);

    std::array<std::byte, 16> bytes{};
};

}  // namespace grilly
