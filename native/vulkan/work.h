// What a command asks of the device, and how long the device takes for that.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace grilly::vulkan {

// Bytes of memory that are read or written, and multiply-adds of each kind.
enum class Unit : uint8_t { bytes, float32, float64, float16_matrix, int8_matrix };

inline constexpr std::array unit_names{"bytes", "float32", "float64", "float16_matrix",
                                       "int8_matrix"};
inline constexpr size_t unit_count = unit_names.size();

struct Work {
    double& operator[](Unit unit) { return amounts[static_cast<size_t>(unit)]; }
    double operator[](Unit unit) const { return amounts[static_cast<size_t>(unit)]; }
    void add(const Work& other, double times = 1) {
        for (size_t at = 0; at < unit_count; ++at) {
            amounts[at] += times * other.amounts[at];
        }
    }

    std::array<double, unit_count> amounts{};
};

class Rates {
  public:
    [[nodiscard]] double seconds_for(const Work& work) const {
        double seconds = launch_seconds;
        for (size_t at = 0; at < unit_count; ++at) {
            seconds += work.amounts[at] * seconds_each_.amounts[at];
        }
        return seconds;
    }
    [[nodiscard]] double seconds_each(Unit unit) const { return seconds_each_[unit]; }
    [[nodiscard]] double seconds_to_copy(uint64_t size_bytes) const {
        return 2 * static_cast<double>(size_bytes) * seconds_each_[Unit::bytes];
    }
    [[nodiscard]] bool is_measured(Unit unit) const { return measured_[static_cast<size_t>(unit)]; }
    void set(Unit unit, double per_second) {
        seconds_each_[unit] = 1 / per_second;
        measured_[static_cast<size_t>(unit)] = true;
    }

    // The most that a batch may be estimated at. Windows resets a GPU after two seconds. Estimates
    // are at peak rates, which few kernels reach, and the desktop is to be drawn meanwhile.
    double longest_batch_seconds = 0.05;
    // Workgroups that run side by side, at least. A piece of fewer would be no shorter.
    uint64_t wave_workgroups = 1;
    // These decide when the rates are looked for; see launch/rate_finder.h.
    Work noticed;
    bool were_recalled = false;  // those that earlier processes measured

  private:
    // Of the least launch and its barrier.
    static constexpr double launch_seconds = 2e-6;

    // Until one is measured it is that of a small integrated GPU, with emulated float64.
    Work seconds_each_{{1 / 5e9, 1 / 50e9, 1 / 1e9, 1 / 250e9, 1 / 500e9}};
    std::array<bool, unit_count> measured_{};
};

}  // namespace grilly::vulkan
