// Bindings for finding, opening and watching devices.
#include "graph/fusion.h"
#include "graph/selection.h"
#include "python/bindings.h"

namespace grilly {
namespace {

using vulkan::Adapter;

py::dict describe(const vulkan::Capabilities& can) {
    return py::dict(
        py::arg("float64") = can.float64, py::arg("float16") = can.float16,
        py::arg("small_storage") = can.small_storage, py::arg("subgroups") = can.subgroups,
        py::arg("cooperative_matrix") = can.cooperative_matrix,
        py::arg("bfloat16_matrix") = can.bfloat16_matrix, py::arg("int8_matrix") = can.int8_matrix,
        py::arg("unified_memory") = can.unified_memory,
        py::arg("preserves_special_values32") = can.preserves_special_values32,
        py::arg("preserves_special_values64") = can.preserves_special_values64,
        py::arg("preserves_subnormals32") = can.preserves_subnormals32,
        py::arg("preserves_subnormals64") = can.preserves_subnormals64,
        py::arg("rounds_to_even32") = can.rounds_to_even32,
        py::arg("rounds_to_even64") = can.rounds_to_even64);
}

py::dict describe(const vulkan::Limits& limits) {
    return py::dict(py::arg("memory_bytes") = limits.memory_bytes,
                    py::arg("allocation_bytes") = limits.allocation_bytes,
                    py::arg("buffer_bytes") = limits.buffer_bytes,
                    py::arg("shared_memory_bytes") = limits.shared_memory_bytes,
                    py::arg("push_constant_bytes") = limits.push_constant_bytes,
                    py::arg("workgroup_invocations") = limits.workgroup_invocations,
                    py::arg("workgroups_per_axis") = limits.workgroups_per_axis,
                    py::arg("subgroup_size") = limits.subgroup_size,
                    py::arg("multiprocessors") = limits.multiprocessors,
                    py::arg("matrix_rows") = limits.matrix_rows,
                    py::arg("matrix_columns") = limits.matrix_columns,
                    py::arg("matrix_depth") = limits.matrix_depth,
                    py::arg("int8_matrix_depth") = limits.int8_matrix_depth);
}

py::dict describe(const vulkan::Identity& identity) {
    return py::dict(
        py::arg("vendor") = identity.vendor, py::arg("driver") = identity.driver,
        py::arg("smallest_subgroup") = identity.smallest_subgroup,
        py::arg("subgroups_per_multiprocessor") = identity.subgroups_per_multiprocessor,
        py::arg("accelerates_mixed_dot_products") = identity.accelerates_mixed_dot_products);
}

std::vector<Adapter> list_adapters(bool validation) {
    engine().check_not_forked();
    static const auto* const instance = new vulkan::Instance(validation);
    engine().vulkan_started = true;
    std::vector<Adapter> adapters;
    for (VkPhysicalDevice handle : instance->physical_devices()) {
        adapters.emplace_back(*instance, handle);
    }
    return adapters;
}

void bind_adapters(py::module_& module) {
    py::class_<Adapter>(module, "Adapter")
        .def_readonly("name", &Adapter::name)
        .def_readonly("kind", &Adapter::kind)
        .def_readonly("driver", &Adapter::driver)
        .def_readonly("api_version", &Adapter::api_version)
        .def_readonly("cache_identity", &Adapter::cache_identity)
        .def_readonly("missing", &Adapter::missing)
        .def_readonly("reports_pipeline_statistics", &Adapter::reports_pipeline_statistics)
        .def_property_readonly("identity",
                               [](const Adapter& adapter) { return describe(adapter.identity); })
        .def_property_readonly(
            "capabilities", [](const Adapter& adapter) { return describe(adapter.capabilities); })
        .def_property_readonly("limits",
                               [](const Adapter& adapter) { return describe(adapter.limits); });
    // Python holds its own lock here. Taking the engine's too could deadlock.
    module.def("list_adapters", list_adapters);
    module.def("take_validation_messages", vulkan::take_validation_messages);
}

void synchronize(Context& context) {
    {
        const EngineLock lock;
        resolve_selections(&context);
        materialize_referenced(context);
    }
    context.gpu().compilations.wait_without_lock();
    const EngineLock lock;
    context.gpu().stream.wait_idle();
    context.gpu().verdicts.raise_unreported();
}

void wait_idle(Context& context) {
    context.gpu().compilations.finish_for_exit();
    context.gpu().stream.drain();
}

void check_gathers(Context& context) {
    if (!context.gathers.empty() && !context.is_lost()) {
        materialize_gathers(context);
    }
}

void empty_cache(Context& context) {
    if (!context.is_cpu() && !context.is_lost()) {
        release_dropped(context);
        context.gpu().empty_cache();
    }
    context.spare_host_sides.clear();
}

py::dict describe_memory(Context& context) {
    if (!context.is_lost() && !engine().inherited_vulkan) {
        release_dropped(context);
    }
    const vulkan::Allocator& allocator = context.allocator();
    return py::dict(
        py::arg("allocated") = allocator.allocated_bytes, py::arg("peak") = allocator.peak_bytes,
        py::arg("reserved") = allocator.reserved_bytes, py::arg("limit") = allocator.limit_bytes);
}

void start_timing(Context& context) {
    Gpu& gpu = context.gpu();
    if (gpu.stream.timer) {
        throw std::runtime_error("profile: another profile of this device is running");
    }
    gpu.stream.wait_idle();
    gpu.stream.timer = std::make_unique<vulkan::Timer>(gpu.device);
}

// The commands, and then the waits.
py::tuple stop_timing(Context& context) {
    vulkan::Stream& stream = context.gpu().stream;
    // If the wait is interrupted, queued commands still need the timer's queries.
    vulkan::Timer* const unfinished = stream.timer.release();
    if (unfinished == nullptr) {
        throw std::runtime_error("profile: no profile is running");
    }
    stream.wait_idle();
    const std::unique_ptr<vulkan::Timer> timer(unfinished);
    const auto rows = [](const std::vector<vulkan::Timer::Interval>& intervals) {
        py::list result;
        for (const auto& [name, bytes, start_seconds, seconds] : intervals) {
            result.append(py::make_tuple(name, bytes, start_seconds, seconds));
        }
        return result;
    };
    return py::make_tuple(rows(timer->read_commands()), rows(timer->waits));
}

}  // namespace

void bind_devices(py::module_& module) {
    bind_adapters(module);
    bind_work(module);
    // Except for the first constructor and `empty_cache`, these are for Vulkan devices.
    py::class_<Context, std::unique_ptr<Context, py::nodelete>>(module, "Context")
        .def(py::init<py::object>())
        .def(py::init<py::object, const Adapter&, uint64_t, bool, bool>(), py::arg("device"),
             py::arg("adapter"), py::arg("limit_bytes"), py::arg("float64"),
             py::arg("narrow_index"))
        .def("synchronize", synchronize)
        .def("start_timing", start_timing, Locked())
        .def("stop_timing", stop_timing, Locked())
        .def("wait_idle", wait_idle, Locked())
        .def("empty_cache", empty_cache, Locked())
        .def("reset_peak",
             [](Context& self) { self.allocator().peak_bytes = self.allocator().allocated_bytes; })
        .def("free_memory_bytes",
             [](Context& self) {
                 return self.gpu().device.free_memory_bytes(self.allocator().reserved_bytes);
             })
        .def_property_readonly("limit_bytes",
                               [](const Context& self) { return self.allocator().limit_bytes; })
        .def("memory", describe_memory, Locked())
        .def("check_gathers", check_gathers, Locked())
        .def(
            "take_unreported_errors",
            [](Context& self) { return self.gpu().verdicts.take_unreported(); }, Locked())
        .def("counters", [](const Context& self) {
            return py::dict(py::arg("dispatches") = self.stream().dispatches,
                            py::arg("submissions") = self.stream().submissions,
                            py::arg("barriers") = self.stream().barriers);
        });
}

}  // namespace grilly
