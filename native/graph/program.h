// The straight-line code of one fused kernel, with the arrays that it reads and writes.
#pragma once

#include "graph/expression.h"
#include "graph/index_map.h"

namespace grilly {

class Dispatch;

// How a kernel reaches four elements along the innermost axis.
enum class Reach : uint8_t { strided, vector, broadcast };

struct Program {
    using ValueId = uint32_t;

    struct Value {
        enum class Kind : uint8_t {
            load,      // `detail` is which of `loads`
            scalar,    // `detail` is which of `scalars`
            position,  // the value of index `detail`
            step,      // `loop` of its arguments
            guard,     // whether index `detail` lies in [0, bound)
            choice,    // the second argument if the first is true, else the third
            pick,  // checks its argument against `bound`, and gives it to derived variable `detail`
            checked,  // its first argument, which was read through the picks that follow
            total,    // the first argument folded by `loop`, from the second
            product,  // what the kernel itself has computed
        };

        Kind kind;
        DType dtype;
        uint8_t argument_count = 0;
        uint32_t first_argument = 0;
        uint32_t detail = 0;
        uint32_t check = 0;  // of a pick
        int64_t bound = 0;
        const Loop* loop = nullptr;
    };
    struct Load {
        StoragePointer storage;
        DType dtype;
        IndexId index;
        Reach reach = Reach::strided;
    };
    struct Store {
        StoragePointer storage;
        DType dtype;
        IndexId index;
        ValueId value;
        bool fills_storage;        // with the other stores to it
        bool is_per_line = false;  // of a walk, which gives each line its partial results
        StoragePointer heir;       // takes over the storage's memory, once that has been written
    };
    enum class Role : uint8_t { elementwise, fetched, folds, epilogue };

    // Simplify the axes and classify the loads, for the elementwise kernel (which may visit
    // elements in any order) or for a kernel that asks for them by their position in C order.
    void arrange_for_stores();
    void arrange_by_position(bool aligned_quads);

    [[nodiscard]] std::span<const ValueId> arguments_of(const Value& value) const {
        return std::span(arguments).subspan(value.first_argument, value.argument_count);
    }
    [[nodiscard]] bool stores_vectors(const Store& store) const;
    [[nodiscard]] int64_t count_points() const;
    [[nodiscard]] int64_t extent(size_t axis) const { return variables[axis].extent; }
    [[nodiscard]] Span range(IndexId index) const { return range_of(indices[index], variables); }
    // The most 32-bit registers that its values take at one time.
    [[nodiscard]] int count_registers() const;
    [[nodiscard]] bool needs_wide_index() const;
    // What the elementwise kernel needs.
    [[nodiscard]] int64_t count_invocations() const;
    [[nodiscard]] int64_t count_workgroups(int64_t workgroup_size) const;

    // The structure alone: equal keys mean the same kernel. `describe` says the same for
    // grilly/_compiler/program.py, which declares the fields that `pack` fills.
    void append_key(std::string& key) const;
    [[nodiscard]] py::dict describe() const;
    void pack(Dispatch& dispatch) const;

    Role role = Role::elementwise;
    size_t ndim = 0;
    Vector<Variable> variables;  // the axes come first
    Vector<Index> indices;
    Vector<Value> values;  // each after its arguments
    Vector<ValueId> arguments;
    Vector<Load> loads;
    Vector<Scalar> scalars;
    Vector<Check> checks;
    Vector<Store> stores;
    ValueId result = 0;  // of a source
    int cost = 0;

    // What arranging decides.
    Vector<IndexId> patterns;     // an index for each different list of steps
    Vector<uint32_t> pattern_of;  // each index
    int lanes = 4;                // elements that an invocation takes
    bool consecutive = false;     // they are neighbours in one row
    bool tiled = false;           // a workgroup takes a tile of the last two axes
    bool is_general = false;      // the kernel serves any steps along the axes
};

}  // namespace grilly
