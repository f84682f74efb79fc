// Has Python find the device's rates once they matter, which may run a probe. Until then they are
// taken to be low, which only makes batches shorter than they could be.
#pragma once

#include "vulkan/batches.h"

namespace grilly {

class Context;

// Shorter launches fill a batch by their number, whatever the rates.
inline bool is_noticeable(const vulkan::Work& work, const vulkan::Rates& rates) {
    constexpr double share = vulkan::full_share / vulkan::full_commands;
    return rates.seconds_for(work) > share * rates.longest_batch_seconds;
}

void find_rates_for_launch(Context& context, const vulkan::Work& work, bool pipeline_is_ready);
// A recording is encoded once, so its rates must be right by then.
void find_rates_for_recording(Context& context, const vulkan::Work& work);

}  // namespace grilly
