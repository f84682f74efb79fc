// Bindings for the work of kernels, and the rates of devices.
#include "launch/kernel.h"
#include "python/bindings.h"
#include "vulkan/probe.h"

namespace grilly {
namespace {

vulkan::Unit unit_named(const std::string& name) {
    const auto found = std::ranges::find(vulkan::unit_names, name);  // NOLINT(*-qualified-auto)
    if (found == vulkan::unit_names.end()) {
        throw py::value_error("there is no unit of work called " + name);
    }
    return static_cast<vulkan::Unit>(found - vulkan::unit_names.begin());
}

Kernel with_work(Kernel kernel, double amount, const std::string& unit) {
    kernel.work.emplace()[unit_named(unit)] = amount;
    return kernel;
}

Kernel with_unknown_cost(Kernel kernel) {
    kernel.has_unknown_cost = true;
    return kernel;
}

py::object measured_rate(const Context& context, const std::string& name) {
    const vulkan::Rates& rates = context.stream().rates;
    const vulkan::Unit unit = unit_named(name);
    return rates.is_measured(unit) ? py::cast(1 / rates.seconds_each(unit)) : py::none();
}

void set_rate(Context& context, const std::string& unit, double per_second) {
    context.gpu().stream.rates.set(unit_named(unit), per_second);
}

py::tuple limit_batches(Context& context, double seconds, uint64_t wave_workgroups) {
    vulkan::Rates& rates = context.gpu().stream.rates;
    return py::make_tuple(std::exchange(rates.longest_batch_seconds, seconds),
                          std::exchange(rates.wave_workgroups, wave_workgroups));
}

vulkan::Probe probe_of(Context& context) { return {context.gpu().device, context.gpu().stream}; }

double time_launch(Context& context, const Kernel& kernel, uint64_t size_bytes,
                   uint64_t workgroups) {
    return probe_of(context).time_launch(kernel.variant(context, false, false, nullptr), workgroups,
                                         size_bytes);
}

}  // namespace

void bind_work(py::module_& module) {
    module.def("with_work", with_work);
    module.def("with_unknown_cost", with_unknown_cost);
    module.def("measured_rate", measured_rate);
    module.def("set_rate", set_rate, Locked());
    module.def("limit_batches", limit_batches, Locked());
    module.def("time_launch", time_launch, Locked());
    module.def(
        "free_probe_memory", [](Context& context) { probe_of(context).free_memory(); }, Locked());
}

}  // namespace grilly
