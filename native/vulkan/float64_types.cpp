#include <algorithm>
#include <map>
#include <utility>

#include "vulkan/error.h"
#include "vulkan/float64.h"

namespace grilly::vulkan::ir {
namespace {

constexpr uint32_t capability_float64 = 10;
constexpr uint32_t capability_int64 = 11;
constexpr uint32_t matrix_stride = 7;
constexpr uint32_t op_float_convert = 115;

bool declares_float64(const Instruction& instruction) {
    return instruction.opcode == op_capability && instruction.operands[0] == capability_float64;
}

bool holds_doubles(const Module& module, Id type) {
    const auto& [opcode, operands] = module.type(type);
    return opcode == op_type_array || opcode == op_type_runtime_array ||
                   opcode == op_type_cooperative_matrix
               ? holds_doubles(module, operands[1])
               : module.type_name(type).starts_with("f64");
}

void check_retypable(const Module& module) {
    for (const auto& [opcode, operands] : module.head) {
        if (opcode == op_member_decorate && operands[2] == matrix_stride &&
            holds_doubles(module, module.type(operands[0]).operands[1 + operands[1]])) {
            throw Error("a matrix of doubles in a buffer is not emulated; use an array of vectors");
        }
    }
    for (const auto& [opcode, operands] : module.globals) {
        if (opcode == op_type_cooperative_matrix && holds_doubles(module, operands[0])) {
            throw Error("a cooperative matrix of doubles is not emulated");
        }
        if (opcode == op_spec_constant_op && operands[2] == op_float_convert &&
            (holds_doubles(module, operands[0]) ||
             holds_doubles(module, module.type_of(operands[3])))) {
            throw Error("converting a specialization constant to or from double is not emulated");
        }
    }
}

class Retyper {
  public:
    explicit Retyper(Module& module) : module_(module) {}

    void run() {
        for (Instruction& global : std::exchange(module_.globals, {})) {
            if (global.declares_type()) {
                add_type(std::move(global));
            } else {
                rename_value_type(global);
                module_.globals.push_back(std::move(global));
            }
        }
        for (Instruction& instruction : module_.code) {
            rename_value_type(instruction);
            auto& [opcode, operands] = instruction;
            if (opcode == op_function) {
                operands[3] = merged(operands[3]);
            } else if (opcode == op_bitcast &&
                       operands[0] == merged(module_.type_of(operands[2]))) {
                opcode = op_copy;
            }
        }
    }

  private:
    [[nodiscard]] Id merged(Id type) const {
        const auto found = merged_.find(type);
        return found == merged_.end() ? type : found->second;
    }

    void rename_value_type(Instruction& instruction) const {
        if (module_.defines_value(instruction)) {
            instruction.operands[0] = merged(instruction.operands[0]);
        }
    }

    void rename_parts(Instruction& type) const {
        const std::span operands(type.operands);
        std::span<uint32_t> parts;
        if (type.opcode == op_type_struct || type.opcode == op_type_function) {
            parts = operands.subspan(1);
        } else if (type.opcode == op_type_pointer) {
            parts = operands.subspan(2);
        } else if (type.opcode > op_type_float && type.opcode != op_type_forward_pointer &&
                   operands.size() > 1) {
            parts = operands.subspan(1, 1);
        }
        for (uint32_t& part : parts) {
            part = merged(part);
        }
    }

    Id add_type(Instruction type) {
        const Id id = type.operands[0];
        const bool is_double_matrix = type.opcode == op_type_matrix && holds_doubles(module_, id);
        if (type.opcode == op_type_float && type.operands[1] == 64) {
            type = {op_type_int, {id, 64, 0}};
        }
        rename_parts(type);
        // These may be declared only once. The others may differ in their decorations.
        if (type.opcode <= op_type_matrix || type.opcode == op_type_function) {
            std::vector<uint32_t> key = type.operands;
            key[0] = type.opcode;
            if (const auto [first, is_new] = declared_.emplace(std::move(key), id); !is_new) {
                return merged_[id] = first->second;
            }
        }
        if (is_double_matrix) {
            const Id count_type = add_type({op_type_int, {module_.new_id(), 32, 0}});
            const Id count = module_.new_id();
            module_.globals.push_back({op_constant, {count_type, count, type.operands[2]}});
            type = {op_type_array, {id, type.operands[1], count}};
        }
        module_.globals.push_back(std::move(type));
        return id;
    }

    Module& module_;
    std::map<std::vector<uint32_t>, Id> declared_;
    std::unordered_map<Id, Id> merged_;
};

}  // namespace

bool uses_float64(const Module& module) {
    return std::ranges::any_of(module.head, declares_float64);
}

void retype_float64(Module& module) {
    check_retypable(module);
    Retyper(module).run();
    std::erase_if(module.head, declares_float64);
    module.require_capability(capability_int64);
}

}  // namespace grilly::vulkan::ir
