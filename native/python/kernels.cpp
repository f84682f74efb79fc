// Bindings for compiling and launching kernels.
#include <algorithm>

#include "launch/launch.h"
#include "python/bindings.h"
#include "vulkan/compiler.h"
#include "vulkan/pipeline.h"

namespace grilly {
namespace {

using FieldRow = std::tuple<std::string, std::string, size_t>;

Field::Kind kind_of(const std::string& glsl_type) {
    using enum Field::Kind;
    static const std::map<std::string, Field::Kind> kinds{
        {"Input", input},   {"Output", output}, {"InOut", in_out},    {"Fault", fault},
        {"Mirror", mirror}, {"Index", index},   {"Divisor", divisor}, {"int", int32},
        {"uint", uint32},   {"int64_t", int64}, {"uint64_t", uint64}, {"float", float32},
        {"double", float64}};
    const auto found = kinds.find(glsl_type);
    if (found == kinds.end()) {
        throw py::value_error("a kernel parameter cannot have the type " + glsl_type);
    }
    return found->second;
}

Kernel make_kernel(std::string name, const std::vector<FieldRow>& rows, py::object build) {
    std::vector<Field> fields;
    fields.reserve(rows.size());
    for (const auto& [field_name, glsl_type, count] : rows) {
        fields.push_back({.name = owned(PyUnicode_InternFromString(field_name.c_str())),
                          .kind = kind_of(glsl_type),
                          .count = count});
    }
    return {std::move(name), std::move(fields), std::move(build)};
}

py::object launch(Kernel& kernel, Objects positional, const Keywords& given) {
    expect_count(positional, 1);
    launch_kernel({.kernel = &kernel,
                   .workgroups = py::handle(positional[0]).cast<int64_t>(),
                   .arguments = match_arguments(kernel, given)});
    return py::none();
}

py::object launch_fused(Kernel& kernel, Objects positional, const Keywords& given) {
    expect_count(positional, 3);
    launch_kernel({.kernel = &kernel,
                   .workgroups = py::handle(positional[0]).cast<int64_t>(),
                   .arguments = match_arguments(kernel, given),
                   .source = &expect_array(positional[1]).view,
                   .aligned_quads = py::handle(positional[2]).cast<bool>()});
    return py::none();
}

py::object launch_later(Kernel& kernel, Objects positional, const Keywords& given) {
    expect_count(positional, 2);
    launch_kernel({.kernel = &kernel,
                   .workgroups = py::handle(positional[0]).cast<int64_t>(),
                   .arguments = match_arguments(kernel, given),
                   .aligned_quads = py::handle(positional[1]).cast<bool>(),
                   .is_product = true});
    return py::none();
}

py::object preset(Kernel& kernel, Objects positional, const Keywords& given) {
    expect_count(positional, 0);
    return py::cast(with_presets(kernel, given));
}

// pybind11 would gather the keywords in a dictionary, which costs as much as the launch.
template <py::object (*function)(Kernel&, Objects, const Keywords&)>
void bind_method(const py::object& type, const char* name) {
    const auto call = [](PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                         PyObject* names) {
        return guarded([&] {
            Keywords given;
            if (names != nullptr) {
                given.names = Objects(PySequence_Fast_ITEMS(names), PyTuple_GET_SIZE(names));
                given.values = Objects(arguments + count, given.names.size());
            }
            return function(py::handle(self).cast<Kernel&>(), Objects(arguments, count), given);
        });
    };
    static PyMethodDef method{
        .ml_name = name, .ml_meth = as_method(+call), .ml_flags = METH_FASTCALL | METH_KEYWORDS};
    type.attr(name) =
        owned(PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &method));
}

using ControlRows = std::vector<std::array<uint32_t, 3>>;

std::vector<vulkan::FloatControl> to_controls(const ControlRows& rows) {
    std::vector<vulkan::FloatControl> controls;
    controls.reserve(rows.size());
    for (const auto& [capability, mode, width] : rows) {
        controls.push_back({.capability = capability, .mode = mode, .width = width});
    }
    return controls;
}

py::bytes compile_glsl(const std::string& name, const std::string& source,
                       const ControlRows& controls) {
    std::vector<uint32_t> words;
    run_blocking([&] { words = vulkan::compile_glsl(name, source, to_controls(controls)); });
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

std::vector<uint32_t> words_of(std::string_view spirv) {
    std::vector<uint32_t> words(spirv.size() / sizeof(uint32_t));
    std::ranges::copy(spirv.substr(0, words.size() * sizeof(uint32_t)),
                      reinterpret_cast<char*>(words.data()));
    return words;
}

std::map<std::string, double> measure_pipeline(Context& context, std::string_view spirv,
                                               std::map<uint32_t, uint32_t> constants) {
    const vulkan::Device& device = context.gpu().device;
    const vulkan::Recipe recipe{.constants = std::move(constants), .spirv = words_of(spirv)};
    std::map<std::string, double> statistics;
    run_blocking([&] { statistics = vulkan::measure_pipeline(device, recipe); });
    return statistics;
}

PipelinePointer start_pipeline(Context& context, std::string name, std::string source,
                               const ControlRows& controls, std::map<uint32_t, uint32_t> constants,
                               uint32_t workgroup_size, std::string_view spirv,
                               std::string driver_cache, py::object listener) {
    PipelinePointer pipeline = context.gpu().pipelines.add(workgroup_size);
    context.gpu().compilations.start(pipeline,
                                     {.name = std::move(name),
                                      .source = std::move(source),
                                      .controls = to_controls(controls),
                                      .constants = std::move(constants),
                                      .spirv = words_of(spirv),
                                      .driver_cache = std::move(driver_cache)},
                                     std::move(listener));
    return pipeline;
}

}  // namespace

void bind_kernels(py::module_& module) {
    module.def("compile_glsl", compile_glsl, Locked());
    module.def("compiler_identity", vulkan::compiler_identity);
    const py::class_<Pipeline, PipelinePointer> pipeline_type(module, "Pipeline");
    module.def("start_pipeline", start_pipeline, Locked());
    module.def("measure_pipeline", measure_pipeline, Locked());

    const py::object kernel_type = py::class_<Kernel>(module, "Kernel").def(py::init(&make_kernel));
    bind_method<launch>(kernel_type, "launch");
    bind_method<launch_fused>(kernel_type, "launch_fused");
    bind_method<launch_later>(kernel_type, "launch_later");
    bind_method<preset>(kernel_type, "preset");
}

}  // namespace grilly
