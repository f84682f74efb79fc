// Promotion: an elementwise operation and its variant for each combination of operand types.
// The rules are in Python's table; this remembers their answers.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "storage/dtype.h"

namespace grilly {

inline constexpr size_t most_operands = 7;  // a byte each in the key of a loop

// An operation for fixed dtypes. Operands are converted to `inputs` first. A loop lives until the
// process ends, since pending arrays point to it and may outlive its Operation.
struct Loop {
    py::object definition;  // a grilly._compiler.loops.Loop
    py::object check;       // called with the operands before anything is deferred, or None
    std::string name;
    std::vector<DType> inputs;
    DType output;
    int cost;
    uint32_t id;
    int shader_cost = 0;        // more than `cost` where float64 is emulated
    bool is_copy = false;       // it only converts its operand
    bool has_host_form = true;  // a user's GLSL has none
    // What NumPy's ufunc calls for these dtypes, if the host's function is one or amends one.
    PyUFuncGenericFunction inner = nullptr;
    void* inner_data = nullptr;
    bool amended = false;     // `inner` is right only for real numbers that are finite and not zero
    bool sets_flags = false;  // the processor's, for floating-point errors and division by zero
};

// A dtype, or the type of a Python scalar, which adapts to the other operands.
struct OperandType {
    std::optional<DType> dtype;
    PyTypeObject* python_type = nullptr;
};

class Operation {
  public:
    Operation(std::string name, size_t arity, py::object resolve, py::object on_overflow)
        : name(std::move(name)),
          arity(arity),
          on_overflow(std::move(on_overflow)),
          resolve_(std::move(resolve)) {}

    const Loop& loop_for(std::span<const OperandType> types, bool emulates_float64 = false);

    std::string name;
    size_t arity;
    // Gives the result when a Python integer does not fit the loop's dtype, or is None.
    py::object on_overflow;

  private:
    py::object resolve_;
    std::unordered_map<uint64_t, const Loop*> loops_;
    std::pair<uint64_t, const Loop*> latest_{0, nullptr};
};

// Looks an operation up in Python's table.
Operation& operation_named(const char* name);
// The loop that converts its operand to `dtype`.
const Loop& copy_loop(DType dtype);

}  // namespace grilly
