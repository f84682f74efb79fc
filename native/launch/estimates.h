// The work of a launch.
#pragma once

#include "launch/arguments.h"
#include "vulkan/launch.h"

namespace grilly {

// Of one point of the program.
vulkan::Work work_per_point(const Program& program);
// Whether it runs a user's loop, or more of a user's code than its cost tells of.
bool runs_unknown_code(const Program& program);

// What is known of a launch just before it is made.
struct LaunchFacts {
    const Kernel& kernel;
    const vulkan::Pipeline& pipeline;
    const Program* program;
    std::span<const Argument> arguments;
    int64_t workgroups;
    int64_t spanned_bytes;  // from the first element to the last of each array
    uint32_t multiprocessors;
};

vulkan::Demand estimate(const LaunchFacts& launch);

}  // namespace grilly
