#include "graph/operation.h"

#include <deque>

#include "storage/engine.h"

namespace grilly {
namespace {

// An emulated addition is some 60 instructions. A weight that high would leave nothing to fuse.
constexpr int emulation_weight = 8;

uint64_t code_of(const OperandType& type) {
    if (type.dtype) {
        return type.dtype->code;
    }
    const std::array python_types{&PyBool_Type, &PyLong_Type, &PyFloat_Type, &PyComplex_Type};
    return 128 + (std::ranges::find(python_types, type.python_type) - python_types.begin());
}

void find_inner_loop(Loop& loop) {
    const py::object given = loop.definition.attr("numpy");
    const py::object function = py::getattr(given, "amends", given);
    loop.amended = !function.is(given);
    if (!py::isinstance(function, py::module_::import("numpy").attr("ufunc"))) {
        return;
    }
    const auto& ufunc = *reinterpret_cast<PyUFuncObject*>(function.ptr());
    std::vector<DType> wanted = loop.inputs;
    wanted.push_back(loop.output);
    if (std::cmp_not_equal(ufunc.nargs, wanted.size()) || ufunc.functions == nullptr) {
        return;
    }
    for (int index = 0; index < ufunc.ntypes; ++index) {
        const std::span types(ufunc.types + (index * wanted.size()), wanted.size());
        if (std::ranges::equal(types, wanted, [](char type, DType dtype) {
                return type == dtype.descriptor()->type_num;
            })) {
            loop.inner = ufunc.functions[index];
            loop.inner_data = ufunc.data != nullptr ? ufunc.data[index] : nullptr;
            return;
        }
    }
}

Loop read_loop(const std::string& name, const py::object& definition, bool emulates_float64) {
    static uint32_t loop_count = 0;
    Loop loop{.definition = definition,
              .check = definition.attr("check"),
              .name = name,
              .output = DType::from(definition.attr("output")),
              .cost = definition.attr("cost").cast<int>(),
              .id = loop_count++};
    for (const py::handle input : definition.attr("inputs")) {
        loop.inputs.push_back(DType::from(input));
    }
    const bool has_doubles =
        loop.output.needs_float64() || std::ranges::any_of(loop.inputs, &DType::needs_float64);
    loop.shader_cost = loop.cost * (emulates_float64 && has_doubles ? emulation_weight : 1);
    const char kind = loop.output.kind();
    loop.sets_flags = kind == 'f' || kind == 'c' || loop.cost > 1;
    loop.is_copy = loop.inputs.size() == 1 && loop.inputs.front() == loop.output &&
                   definition.attr("glsl").cast<std::string>() == "x";
    loop.has_host_form = !definition.attr("numpy").is_none();
    find_inner_loop(loop);
    return loop;
}

}  // namespace

const Loop& Operation::loop_for(std::span<const OperandType> types, bool emulates_float64) {
    uint64_t key = (emulates_float64 ? 2 : 0) + (engine().options.double_by_default ? 1 : 0);
    for (const OperandType& type : types) {
        key = key << 8U | code_of(type);
    }
    if (latest_.first == key && latest_.second != nullptr) {
        return *latest_.second;
    }
    if (const auto known = loops_.find(key); known != loops_.end()) {
        latest_ = *known;
        return *known->second;
    }
    py::list arguments;
    for (const OperandType& type : types) {
        arguments.append(type.dtype ? type.dtype->object()
                                    : py::handle(reinterpret_cast<PyObject*>(type.python_type)));
    }
    const py::object definition = resolve_(py::tuple(arguments));
    static auto* const every_loop = new std::deque<Loop>;
    return *loops_
                .emplace(key,
                         &every_loop->emplace_back(read_loop(name, definition, emulates_float64)))
                .first->second;
}

Operation& operation_named(const char* name) {
    return engine().hooks.operations[name].cast<Operation&>();
}

const Loop& copy_loop(DType dtype) {
    static Operation& copy = operation_named("copy");
    const std::array types{OperandType{.dtype = dtype}};
    return copy.loop_for(types);
}

}  // namespace grilly
