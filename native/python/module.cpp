// The extension module grilly._native.
#include <cstdlib>

#include "host/errors.h"
#include "python/bindings.h"
#include "vulkan/error.h"

namespace grilly {
namespace {

py::object ask_traps_errors(Objects /*none*/) { return py::bool_(traps_errors()); }

void bind_engine(py::module_& module) {
    py::class_<Options>(module, "Options")
        .def_readwrite("strict", &Options::strict)
        .def_readwrite("fusion", &Options::fusion)
        .def_readwrite("debug", &Options::debug)
        .def_readwrite("double_by_default", &Options::double_by_default)
        .def_readwrite("most_plain_elements", &Options::most_plain_elements)
        .def_readwrite("kernels_on_trial", &Options::kernels_on_trial)
        .def_readwrite("most_idle_pipelines", &Options::most_idle_pipelines);
    module.attr("options") = py::cast(&engine().options, py::return_value_policy::reference);

    module.def("counters", [] {
        const Counters& counters = engine().counters;
        return py::dict(py::arg("uploads") = counters.uploads,
                        py::arg("downloads") = counters.downloads,
                        py::arg("uploaded_bytes") = counters.uploaded_bytes,
                        py::arg("downloaded_bytes") = counters.downloaded_bytes,
                        py::arg("evictions") = counters.evictions,
                        py::arg("planned_calls") = counters.planned_calls,
                        py::arg("host_ops") = counters.host_ops);
    });
    module.def("watch_transfers",
               [](py::object watcher) { engine().transfer_watcher = std::move(watcher); });
    module.def("register_dtypes", &DType::register_all);
    module.def("set_hooks", [](const py::kwargs& given) {
        engine().hooks = {.asarray = given["asarray"],
                          .advanced_getitem = given["advanced_getitem"],
                          .advanced_setitem = given["advanced_setitem"],
                          .run_on_host = given["run_on_host"],
                          .report_export_traffic = given["report_export_traffic"],
                          .refuse_read = given["refuse_read"],
                          .package_folders = given["package_folders"],
                          .late_error = given["late_error"],
                          .error_state = given["error_state"],
                          .noting_error_state = given["noting_error_state"],
                          .asks_for_traps = given["asks_for_traps"],
                          .trap_operator = given["trap_operator"],
                          .signal_errors = given["signal_errors"],
                          .other_operator = given["other_operator"],
                          .assigned = given["assigned"],
                          .device_type = given["device_type"],
                          .elementwise_kernel = given["elementwise_kernel"],
                          .small_writes_kernel = given["small_writes_kernel"],
                          .find_rates = given["find_rates"],
                          .operations = given["operations"],
                          .ufuncs = given["ufuncs"]};
    });
    bind_hot<ask_traps_errors>(module, "traps_errors");
    module.def("note_errors", [](py::handle /*kind*/, int flags) { ErrorScope::note(flags); });
    // Python's exit handlers cannot set the status. This runs once it has flushed and closed all.
    module.def("exit_with_failure", [] { Py_AtExit([] { std::exit(EXIT_FAILURE); }); });
    module.def("after_fork_in_child", [] { engine().after_fork_in_child(); });
    module.def("inherited_vulkan", [] { return engine().inherited_vulkan; });
}

void translate_exception(std::exception_ptr thrown) {
    try {
        std::rethrow_exception(std::move(thrown));
    } catch (const vulkan::OutOfMemory& error) {
        PyErr_SetString(PyExc_MemoryError, error.what());
    }
}

}  // namespace
}  // namespace grilly

PYBIND11_MODULE(_native, module) {
    grilly::import_numpy();
    pybind11::register_local_exception_translator(grilly::translate_exception);
    grilly::bind_engine(module);
    grilly::bind_devices(module);
    grilly::bind_array_type(module);
    grilly::bind_arrays(module);
    grilly::bind_kernels(module);
    grilly::bind_forms(module);
    grilly::bind_callables(module);
    grilly::bind_shortcuts(module);
    grilly::bind_recordings(module);
    grilly::bind_guards(module);
}
