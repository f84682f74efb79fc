// The order in which the host goes through the elements of a target and of its operands.
#pragma once

#include <span>

#include "host/planes.h"
#include "storage/layout.h"

namespace grilly::strided {

// Axes of extent one are left out, so this many hold any array of up to `most_elements`.
inline constexpr size_t most_axes = 15;
inline constexpr int64_t most_elements = int64_t{1} << most_axes;

// Where one array's elements lie along the axes of a grid. Only the grid's axes are set.
struct Track {
    char* first;
    int64_t item_bytes;
    std::array<int64_t, most_axes> step_bytes;
};

// The axes of a target, from its closest elements to its farthest.
class Grid {
  public:
    // It has from one to `most_elements` elements.
    explicit Grid(const Layout& target);

    [[nodiscard]] int64_t size() const { return size_; }

    // These set the steps: of a layout that broadcasts to the target's, or of elements in a row.
    void follow(Track& track, const Layout& layout) const;
    void lay_out(Track& track, int64_t step_bytes) const;

    // The step from each element to the next, if that is one number.
    [[nodiscard]] std::optional<int64_t> even_step(const Track& track) const;
    // Whether writing the target may change an element of the input before it is read.
    [[nodiscard]] bool disturbs(const Track& target, const Track& input) const;

    // The target is the first track.
    void run(PlaneLoop loop, std::span<const Track> tracks) const;

  private:
    [[nodiscard]] Span addresses(const Track& track) const;

    size_t rank_ = 0;
    int64_t size_ = 1;
    std::array<int64_t, most_axes> extents_;
    std::array<size_t, most_axes> from_last_;  // each axis's place in a shape
};

}  // namespace grilly::strided
