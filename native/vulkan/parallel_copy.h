// Copies host memory on several threads. One core moves a fraction of what the bus to a GPU
// carries, and less still into pages that have never been touched.
#pragma once

#include <cstddef>
#include <span>

namespace grilly::vulkan {

// `target` has room for `source`, and the two do not overlap. The first large copy starts the
// threads, which a forked child does not inherit.
void parallel_copy(std::span<const std::byte> source, std::byte* target);

}  // namespace grilly::vulkan
