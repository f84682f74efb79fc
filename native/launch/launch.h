// Launches a kernel with arguments from Python.
#pragma once

#include "launch/arguments.h"
#include "storage/storage.h"

namespace grilly {

struct KernelCall {
    // Visits the pointer to each array, always in the same order.
    template <typename Visit>
    void for_each_view(Visit visit) {
        for (Argument& argument : arguments) {
            if (argument.view != nullptr) {
                visit(argument.view);
            }
        }
        if (source != nullptr) {
            visit(source);
        }
    }

    const Kernel* kernel = nullptr;
    int64_t workgroups = 0;
    std::vector<Argument> arguments;
    const View* source = nullptr;  // is fused into the kernel, pending producers included
    bool aligned_quads = false;    // the kernel fetches quads of it only at multiples of four
};

void launch_kernel(const KernelCall& call);

}  // namespace grilly
