// The kinds of pending value.
#pragma once

#include <variant>

#include "graph/operation.h"
#include "launch/launch.h"

namespace grilly {

// An elementwise operation. The operands have the result's shape.
struct Map {
    const Loop* loop;
};

// The operand, moved `before` places along each axis and continued past its edges: a roll or a pad.
struct Extension {
    enum class Edge : uint8_t { wrap, repeat, reflect, symmetric };

    Dims before;
    Edge edge;
};

// An array after a write: the first operand, with the second in place of the box at `corner`.
// Patches over an array that was never written are a concatenation.
struct Patch {
    Dims corner;
    bool is_small = false;
    // These describe the chain of patches that ends with this one.
    int length = 1;
    int64_t written = 0;       // elements
    bool edits = false;        // it began on contents that are worth keeping where they are
    bool is_sweeping = false;  // a piece reaches into most of the memory

    // A kernel that passes over the whole array to change a few elements would be a waste.
    [[nodiscard]] bool is_small_edit() const { return edits && is_small; }
};

// The elements of the first operand that the others pick. Those have the result's shape.
struct Gather {
    // For each axis of the first operand, the result's axis that walks it, or -1 if the next index
    // picks from it.
    Dims axes;
    Check check;
};

// How a reduction's kernel goes through `outputs` lines of `extent`; see grilly/_ops/reduce.py.
struct FoldWalk {
    // The first three decide the rest, and with it the order of every sum.
    bool operator==(const FoldWalk& other) const {
        return by_rows == other.by_rows && outputs == other.outputs && extent == other.extent;
    }

    bool by_rows;
    int64_t outputs;
    int64_t extent;
    int64_t splits;  // each line gives this many partial results
    int64_t workgroups;
    bool aligned_quads;
    bool suits_maps;  // it has enough invocations for elementwise work too
    Kernel kernel;
    std::vector<Argument> arguments;
};

// A reduction. The operand's axes are the kept ones and then the reduced ones.
struct Fold {
    const Loop* combine;
    Scalar identity;
    size_t kept_axes;
    std::shared_ptr<const FoldWalk> walk;
};

// The launch of a kernel that can hand its results to an epilogue. Its inputs are the operands.
struct Product {
    struct Launch {
        Kernel kernel;
        KernelCall call;
    };
    std::shared_ptr<const Launch> launch;
};

using Form = std::variant<Map, Extension, Patch, Gather, Fold, Product>;

}  // namespace grilly
