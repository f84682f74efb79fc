// Loops of our own over two axes at once, for the operations whose result IEEE 754 fixes to the
// bit.
//
// NumPy's inner loops take one axis, and on the rows of a small grid a call costs more than its
// work.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace grilly::strided {

// The target comes first, then at most three inputs.
inline constexpr size_t most_arrays = 4;

using Pointers = std::array<char*, most_arrays>;

struct Axis {
    int64_t extent;
    std::array<int64_t, most_arrays> step_bytes;
};

inline constexpr Axis lone_axis{.extent = 1, .step_bytes = {}};

// An input is either apart from the target, or the very same elements.
using PlaneLoop = void (*)(const Pointers& first, const Axis& along, const Axis& across);

struct ElementType {
    char kind;  // NumPy's letter
    int64_t item_bytes;
};

// These give null if there is none. The first is for NumPy's function of this name.
PlaneLoop find_plane_loop(std::string_view function, ElementType result);
PlaneLoop find_casting_loop(ElementType from, ElementType to);
PlaneLoop copying_loop(int64_t item_bytes);

}  // namespace grilly::strided
