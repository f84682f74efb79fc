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
    bool aligned_quads = false;    // the kernel takes quads only at multiples of four
    // The one array that it writes is new, and stays pending, so that an epilogue can join.
    bool is_product = false;
};

void launch_kernel(const KernelCall& call);
// Its arrays must be ready. The program, if any, has been arranged.
void run_kernel(Context& context, const Kernel& kernel, int64_t workgroups,
                std::span<const Argument> arguments, const Program* program);
// Without an epilogue, the pending product is stored.
void launch_product(const StoragePointer& product, Program* epilogue);

}  // namespace grilly
