#include "launch/arguments.h"

#include "storage/array_object.h"

namespace grilly {
namespace {

bool takes_arrays(Field::Kind kind) {
    return kind <= Field::Kind::in_out || kind == Field::Kind::mirror;
}

Argument read_argument(Field::Kind kind, py::handle value) {
    Argument argument{.kind = kind};
    if (takes_arrays(kind) && !value.is_none()) {
        const ArrayObject& array = expect_array(value);
        if (kind != Field::Kind::input) {
            check_writable(array);
        }
        argument.view = &array.view;
        argument.object = py::reinterpret_borrow<py::object>(value);
    } else if (kind == Field::Kind::float32 || kind == Field::Kind::float64) {
        argument.real = value.cast<double>();
    } else if (kind == Field::Kind::int32) {
        argument.integer = value.cast<int32_t>();
    } else if (kind == Field::Kind::uint32) {
        argument.integer = value.cast<uint32_t>();
    } else if (kind == Field::Kind::uint64) {
        argument.integer = static_cast<int64_t>(value.cast<uint64_t>());
    } else if (!takes_arrays(kind)) {
        argument.integer = value.cast<int64_t>();
    }
    return argument;
}

[[noreturn]] void refuse_field(const Kernel& kernel, const Field& field) {
    throw py::type_error(kernel.name + ": argument " + field.name.cast<std::string>() +
                         " is missing or has the wrong length");
}

void read_field(const Kernel& kernel, const Field& field, py::handle value,
                std::vector<Argument>& arguments) {
    if (field.count == 0) {
        arguments.push_back(read_argument(field.kind, value));
        return;
    }
    const size_t end = arguments.size() + field.count;
    for (const py::handle item : value) {
        arguments.push_back(read_argument(field.kind, item));
    }
    if (arguments.size() > end || (arguments.size() < end && !takes_arrays(field.kind))) {
        refuse_field(kernel, field);
    }
    arguments.resize(end, {.kind = field.kind});
}

py::handle find_value(const Keywords& given, const Field& field) {
    auto found = std::ranges::find(given.names, field.name.ptr());
    // Names that were put together at run time are not interned.
    if (found == given.names.end()) {
        found = std::ranges::find_if(given.names, [&](PyObject* name) {
            return PyUnicode_Compare(name, field.name.ptr()) == 0;
        });
    }
    return found == given.names.end() ? nullptr : given.values[found - given.names.begin()];
}

void check_all_used(const Kernel& kernel, const Keywords& given, size_t used) {
    if (used != given.names.size()) {
        throw py::type_error(kernel.name + ": an argument matches no parameter");
    }
}

}  // namespace

std::vector<Argument> match_arguments(const Kernel& kernel, const Keywords& given) {
    size_t count = 0;
    for (const Field& field : kernel.fields) {
        count += std::max<size_t>(field.count, 1);
    }
    std::vector<Argument> arguments;
    arguments.reserve(count);
    size_t used = 0;
    for (const Field& field : kernel.fields) {
        if (!field.preset.empty()) {
            arguments.insert(arguments.end(), field.preset.begin(), field.preset.end());
        } else if (field.kind == Field::Kind::fault) {
            const py::handle error = find_value(given, field);
            used += error ? 1 : 0;
            arguments.push_back(
                {.kind = Field::Kind::fault, .object = py::reinterpret_borrow<py::object>(error)});
        } else if (const py::handle value = find_value(given, field)) {
            read_field(kernel, field, value, arguments);
            ++used;
        } else {
            refuse_field(kernel, field);
        }
    }
    check_all_used(kernel, given, used);
    return arguments;
}

Kernel with_presets(Kernel kernel, const Keywords& given) {
    size_t used = 0;
    for (Field& field : kernel.fields) {
        if (const py::handle value = find_value(given, field); value && field.preset.empty()) {
            read_field(kernel, field, value, field.preset);
            ++used;
        }
    }
    check_all_used(kernel, given, used);
    return kernel;
}

}  // namespace grilly
