// The straight-line code of one fused kernel, with the arrays that it reads and writes.
#pragma once

#include "graph/expression.h"

namespace grilly {

class Dispatch;

struct Value {
    enum class Kind : uint8_t { load, scalar, step };
    Kind kind = Kind::load;
    uint32_t index = 0;
};

// How a kernel reaches four elements along the innermost axis.
enum class Reach : uint8_t { vector, broadcast, strided };

struct Program {
    struct Load {
        View view;  // positions if it has no storage
        Reach reach = Reach::strided;
    };
    struct Constant {
        DType dtype;
        Scalar scalar;
    };
    struct Step {
        const Loop* loop;
        size_t first_argument;
    };
    struct Store {
        View view;
        Value value;
    };

    // Simplify the axes and classify the loads, for the elementwise kernel (which may visit
    // elements in any order) or for a kernel that fetches them by their position in C order.
    void arrange_for_stores();
    void arrange_for_fetching(bool aligned_quads);

    [[nodiscard]] bool needs_wide_index() const;
    [[nodiscard]] int64_t count_quads() const;
    // How many the elementwise kernel needs.
    [[nodiscard]] int64_t count_workgroups(int64_t workgroup_size) const;

    // The structure alone: equal keys mean the same kernel. `describe` says the same for
    // grilly/_compiler/fused.py, which declares the fields that `pack` fills.
    void append_key(std::string& key) const;
    [[nodiscard]] py::dict describe() const;
    void pack(Dispatch& dispatch) const;

    Dims shape;  // of every load and store
    std::vector<Load> loads;
    std::vector<Constant> scalars;
    std::vector<Step> steps;
    std::vector<Value> arguments;
    std::vector<Store> stores;
    Value result;
    bool consecutive = false;  // each quad is four neighbours in one row
    bool tiled = false;        // a workgroup takes a tile of the last two axes
};

}  // namespace grilly
