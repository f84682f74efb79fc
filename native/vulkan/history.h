// What was measured of a kernel whose work cannot be told from its text, such as a user's.
//
// A launch's *magnitudes* are its numbers that a loop may depend on: sizes and scalars. Its time is
// taken to grow in proportion to each of them, and never to fall with one.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace grilly::vulkan {

class History {
  public:
    // Seconds; nothing if the launch may be long, and is unlike the one that was timed.
    [[nodiscard]] std::optional<double> predict(std::span<const double> magnitudes,
                                                uint64_t workgroups, double longest_seconds) const;
    // The time also depends on the data, so a launch is timed again every so often.
    void note_untimed(double predicted_seconds) { untimed_seconds_ += predicted_seconds; }
    [[nodiscard]] bool is_stale() const;

    // A launch is timed piece by piece, from one that is too small to fill the device.
    void begin(std::span<const double> magnitudes);
    void note_piece(uint64_t workgroups, double seconds, double longest_seconds);
    // How many a piece of such a launch may have; zero if nothing is known.
    [[nodiscard]] uint64_t piece_workgroups(std::span<const double> magnitudes) const;

  private:
    [[nodiscard]] double growth_to(std::span<const double> magnitudes) const;

    std::vector<double> magnitudes_;
    uint64_t workgroups_ = 0;
    double seconds_ = 0;
    double quickest_seconds_ = 0;  // of any piece, so about the time of a lone workgroup
    uint64_t piece_workgroups_ = 0;
    double untimed_seconds_ = 0;
};

}  // namespace grilly::vulkan
