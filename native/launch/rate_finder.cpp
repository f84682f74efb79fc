#include "launch/rate_finder.h"

#include "storage/context.h"

namespace grilly {
namespace {

using vulkan::Unit;

// A probe is worth its time once the work at unmeasured rates comes to this many batches.
constexpr double batches_before_probe = 20;

void find_rates(Context& context, const vulkan::Work& work, double least_seconds) {
    vulkan::Rates& rates = context.gpu().stream.rates;
    Vector<const char*> wanted;
    for (size_t at = 0; at < vulkan::unit_count; ++at) {
        const auto unit = static_cast<Unit>(at);
        if (!rates.is_measured(unit) && work[unit] * rates.seconds_each(unit) > least_seconds) {
            wanted.push_back(vulkan::unit_names[at]);
            rates.noticed[unit] = 0;
        }
    }
    if (!std::exchange(rates.were_recalled, true) || !wanted.empty()) {
        py::list units;
        std::ranges::for_each(wanted, [&](const char* name) { units.append(name); });
        engine().hooks.find_rates(context.device, units);
    }
}

}  // namespace

void find_rates_for_launch(Context& context, const vulkan::Work& work, bool pipeline_is_ready) {
    vulkan::Stream& stream = context.gpu().stream;
    stream.rates.noticed.add(work);
    // A probe would wait for the compiler, which is to run ahead unless this launch is long.
    const bool may_wait = pipeline_is_ready && !stream.is_held_up();
    find_rates(context, may_wait ? stream.rates.noticed : work,
               batches_before_probe * stream.rates.longest_batch_seconds);
}

void find_rates_for_recording(Context& context, const vulkan::Work& work) {
    const vulkan::Rates& rates = context.stream().rates;
    if (rates.seconds_for(work) > rates.longest_batch_seconds) {
        find_rates(context, work, rates.longest_batch_seconds / (2 * vulkan::unit_count));
    }
}

}  // namespace grilly
