// A launch, as a stream is given it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vulkan/hazards.h"
#include "vulkan/pipeline.h"

namespace grilly::vulkan {

// What a launch's time is estimated from.
struct Demand {
    Work work;
    std::vector<double> magnitudes;  // if its pipeline has a history
};

struct Launch {
    // Nothing if only timing it can tell.
    [[nodiscard]] std::optional<double> seconds(const Rates& rates) const {
        if (pipeline->history) {
            return pipeline->history->predict(demand.magnitudes, workgroups,
                                              rates.longest_batch_seconds);
        }
        return rates.seconds_for(demand.work);
    }

    const PipelinePointer& pipeline;
    // If they exceed the push constants, the kernel is given their address instead.
    std::span<const std::byte> parameters;
    uint64_t workgroups;
    std::span<const Access> accesses;
    const Demand& demand;
};

}  // namespace grilly::vulkan
