#include "vulkan/history.h"

#include <algorithm>

namespace grilly::vulkan {
namespace {

constexpr double most_untimed_seconds = 1;
// Up to this growth, a launch is cut as the timed one was.
constexpr double most_alike_growth = 1.5;
// A piece is a sample of the launch, and a small sample says little of a large one.
constexpr double most_piece_growth = 32;
constexpr double most_added_seconds = 0.25;

}  // namespace

double History::growth_to(std::span<const double> magnitudes) const {
    double growth = 1;
    for (size_t at = 0; at < std::min(magnitudes.size(), magnitudes_.size()); ++at) {
        growth *= std::max(magnitudes[at] / magnitudes_[at], 1.0);
    }
    return growth;
}

std::optional<double> History::predict(std::span<const double> magnitudes, uint64_t workgroups,
                                       double longest_seconds) const {
    if (workgroups_ == 0) {
        return std::nullopt;
    }
    const double share = static_cast<double>(workgroups) / static_cast<double>(workgroups_);
    const double growth = growth_to(magnitudes);
    const double seconds = growth * std::max(share * seconds_, quickest_seconds_);
    if (seconds > longest_seconds && growth * std::max(share, 1.0) > most_alike_growth) {
        return std::nullopt;
    }
    return seconds;
}

bool History::is_stale() const { return untimed_seconds_ > most_untimed_seconds; }

uint64_t History::piece_workgroups(std::span<const double> magnitudes) const {
    const double growth = growth_to(magnitudes);
    return static_cast<uint64_t>(static_cast<double>(piece_workgroups_) / growth);
}

void History::begin(std::span<const double> magnitudes) {
    *this = {};
    magnitudes_.assign(magnitudes.begin(), magnitudes.end());
}

void History::note_piece(uint64_t workgroups, double seconds, double longest_seconds) {
    quickest_seconds_ = quickest_seconds_ > 0 ? std::min(quickest_seconds_, seconds) : seconds;
    workgroups_ += workgroups;
    seconds_ += seconds;
    // Where one workgroup is slow, a piece that leaves most of the device idle is no shorter.
    const double wanted_seconds = std::max(
        longest_seconds, quickest_seconds_ + std::min(quickest_seconds_, most_added_seconds));
    const double growth = std::min(wanted_seconds / seconds, most_piece_growth);
    const auto fitting = static_cast<uint64_t>(static_cast<double>(workgroups) * growth) + 1;
    // The last piece of a launch may be short for want of workgroups.
    piece_workgroups_ = growth < 1 ? fitting : std::max(piece_workgroups_, fitting);
}

}  // namespace grilly::vulkan
