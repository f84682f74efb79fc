#include "vulkan/cutting.h"

#include <algorithm>

namespace grilly::vulkan {
namespace {

// The workgroups of a user's kernel may differ in cost, as the rows of a fractal do. A piece that
// is spread over the whole launch is a fair sample of it.
constexpr uint64_t sampled_stripes = 32;

uint64_t ceiling_divide(uint64_t count, uint64_t step) { return (count + step - 1) / step; }

Cutting begin(const Rates& rates, const Launch& launch) {
    const std::optional<History>& history = launch.pipeline->history;
    const std::optional<double> known = launch.seconds(rates);
    const double seconds = known.value_or(0);
    const bool is_timed = !known || (history && history->is_stale());
    const bool is_striped = history && (is_timed || seconds > rates.longest_batch_seconds);
    return {.stripe_length = ceiling_divide(launch.workgroups, is_striped ? sampled_stripes : 1),
            .seconds = is_timed ? 0 : seconds,
            .is_timed = is_timed};
}

uint64_t fitting_workgroups(const Rates& rates, const Launch& launch, const Cutting& cutting) {
    if (!cutting.is_timed && cutting.seconds <= rates.longest_batch_seconds) {
        return launch.workgroups;
    }
    const uint64_t wave = rates.wave_workgroups;
    if (const std::optional<History>& history = launch.pipeline->history) {
        const bool starts_anew = cutting.is_timed && cutting.done == 0;
        return starts_anew ? wave
                           : std::max(history->piece_workgroups(launch.demand.magnitudes), wave);
    }
    const auto fitting = static_cast<uint64_t>(static_cast<double>(launch.workgroups) *
                                               rates.longest_batch_seconds / cutting.seconds);
    return std::max(fitting / wave * wave, wave);
}

}  // namespace

Step next_piece(const Rates& rates, const Launch& launch, const std::optional<Cutting>& cutting) {
    Cutting rest = cutting ? *cutting : begin(rates, launch);
    const uint64_t stripes = ceiling_divide(launch.workgroups, rest.stripe_length);
    const uint64_t count = ceiling_divide(fitting_workgroups(rates, launch, rest), stripes);
    const Piece piece{.first = rest.done,
                      .count = std::min(count, rest.stripe_length - rest.done),
                      .stripe_length = rest.stripe_length,
                      .launched = launch.workgroups};
    rest.done += piece.count;
    const double share =
        static_cast<double>(piece.workgroups()) / static_cast<double>(launch.workgroups);
    return {.room = {.parameter_bytes = launch.parameters.size(), .seconds = share * rest.seconds},
            .piece = piece,
            .rest = rest};
}

}  // namespace grilly::vulkan
