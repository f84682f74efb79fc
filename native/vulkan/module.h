// A SPIR-V module as lists of instructions, for passes that rewrite much of it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace grilly::vulkan::ir {

using Id = uint32_t;

// Numbers from the SPIR-V specification.
// NOLINTNEXTLINE(performance-enum-size): they are compared with words
enum Op : uint32_t {
    op_undefined = 1,
    op_name = 5,
    op_import = 11,
    op_extended = 12,
    op_capability = 17,
    op_type_void = 19,
    op_type_bool = 20,
    op_type_int = 21,
    op_type_float = 22,
    op_type_vector = 23,
    op_type_matrix = 24,
    op_type_array = 28,
    op_type_runtime_array = 29,
    op_type_struct = 30,
    op_type_pointer = 32,
    op_type_function = 33,
    op_type_forward_pointer = 39,
    op_constant = 43,
    op_spec_constant_op = 52,
    op_function = 54,
    op_function_parameter = 55,
    op_function_end = 56,
    op_call = 57,
    op_variable = 59,
    op_load = 61,
    op_store = 62,
    op_decorate = 71,
    op_member_decorate = 72,
    op_vector_extract = 77,
    op_vector_shuffle = 79,
    op_construct = 80,
    op_extract = 81,
    op_insert = 82,
    op_copy = 83,
    op_bitcast = 124,
    op_select = 169,
    op_atomic_store = 228,
    op_phi = 245,
    op_loop_merge = 246,
    op_selection_merge = 247,
    op_label = 248,
    op_first_subgroup = 333,
    op_ballot_bit_count = 342,
    op_last_subgroup = 366,
    op_type_cooperative_matrix = 4456,
};

struct Instruction {
    [[nodiscard]] bool declares_type() const;
    [[nodiscard]] bool is_subgroup_operation() const {
        return opcode >= op_first_subgroup && opcode <= op_last_subgroup;
    }
    // The literal string that starts at this operand.
    [[nodiscard]] std::string text(size_t first) const;

    uint32_t opcode;
    // A type starts with its id. A value starts with its type and then its id.
    std::vector<uint32_t> operands;
};

// It takes glslang's output, and checks nothing.
class Module {
  public:
    explicit Module(std::span<const uint32_t> words);
    [[nodiscard]] std::vector<uint32_t> words() const;

    Id new_id() { return bound_++; }
    // Learns the type or the value that an instruction defines, if any.
    void note(const Instruction& instruction);
    void require_capability(uint32_t capability);

    [[nodiscard]] bool defines_value(const Instruction& instruction) const;
    // Zero for an id that is not a value.
    [[nodiscard]] Id type_of(Id value) const;
    [[nodiscard]] const Instruction& type(Id id) const { return types_.at(id); }
    // Such as "u32", "f64x3" for a vector and "f64x3x2" for a matrix. Empty for any other type.
    [[nodiscard]] std::string type_name(Id id) const;

    std::vector<Instruction> head;     // capabilities, entry points, names and decorations
    std::vector<Instruction> globals;  // types, constants and variables
    std::vector<Instruction> code;     // functions

  private:
    std::vector<uint32_t> header_;
    Id bound_;
    std::unordered_map<Id, Instruction> types_;
    std::unordered_map<Id, Id> value_types_;
};

}  // namespace grilly::vulkan::ir
