#include "vulkan/linker.h"

#include <algorithm>
#include <iterator>

namespace grilly::vulkan::ir {
namespace {

constexpr uint32_t capability_ballot = 64;
constexpr uint32_t capability_shuffle = 65;

// Whether an operand is a plain number rather than an id.
bool is_literal(uint32_t opcode, size_t at) {
    switch (opcode) {
        case op_type_int:
        case op_type_float:
        case op_selection_merge:
            return at >= 1;
        case op_type_pointer:
            return at == 1;
        case op_function:
        case op_variable:
            return at == 2;
        case op_type_vector:
        case op_type_matrix:
        case op_constant:
        case op_store:
        case op_loop_merge:
            return at >= 2;
        case op_extended:
        case op_ballot_bit_count:
            return at == 3;
        case op_load:
        case op_extract:
            return at >= 3;
        case op_insert:
        case op_vector_shuffle:
            return at >= 4;
        default:
            return false;
    }
}

// glslang imports GLSL's built-in functions first, and always.
Id built_in_functions(const Module& module) {
    return std::ranges::find(module.head, uint32_t{op_import}, &Instruction::opcode)->operands[0];
}

}  // namespace

Library::Library(std::span<const uint32_t> words) : module_(words) {
    for (size_t at = 0; at < module_.globals.size(); ++at) {
        const Instruction& global = module_.globals[at];
        globals_[global.operands[global.declares_type() ? 0 : 1]] = at;
    }
    for (size_t at = 0; at < module_.code.size(); ++at) {
        if (module_.code[at].opcode == op_function) {
            functions_[module_.code[at].operands[1]] = at;
        }
    }
    for (const Instruction& name : module_.head) {
        if (name.opcode != op_name || !functions_.contains(name.operands[0])) {
            continue;
        }
        // glslang appends the parameters' types to the name, in a spelling of its own.
        const std::string mangled = name.text(1);
        std::string signature = mangled.substr(0, mangled.find('(')) + "(";
        for (size_t at = functions_[name.operands[0]] + 1;
             module_.code[at].opcode == op_function_parameter; ++at) {
            signature += module_.type_name(module_.code[at].operands[0]) + ",";
        }
        signatures_[signature + ")"] = name.operands[0];
    }
}

Id Library::find(const std::string& signature) const {
    const auto found = signatures_.find(signature);
    return found == signatures_.end() ? 0 : found->second;
}

Linker::Linker(const Library& library, Module& target) : library_(library), target_(target) {
    ids_[built_in_functions(library.module_)] = built_in_functions(target);
}

Id Linker::link(Id id) {
    if (const auto known = ids_.find(id); known != ids_.end()) {
        return known->second;
    }
    const Id own = ids_[id] = target_.new_id();
    const Module& source = library_.module_;
    if (const auto global = library_.globals_.find(id); global != library_.globals_.end()) {
        Instruction copy = translated(source.globals[global->second]);
        target_.globals.push_back(std::move(copy));
    } else if (const auto start = library_.functions_.find(id);
               start != library_.functions_.end()) {
        // The functions that it calls are appended meanwhile.
        std::vector<Instruction> body;
        for (size_t at = start->second; body.empty() || body.back().opcode != op_function_end;
             ++at) {
            body.push_back(translated(source.code[at]));
        }
        std::ranges::move(body, std::back_inserter(target_.code));
    }
    return own;
}

Instruction Linker::translated(Instruction instruction) {
    for (size_t at = 0; at < instruction.operands.size(); ++at) {
        if (!is_literal(instruction.opcode, at)) {
            instruction.operands[at] = link(instruction.operands[at]);
        }
    }
    if (instruction.is_subgroup_operation()) {
        target_.require_capability(capability_ballot);
        target_.require_capability(capability_shuffle);
    }
    target_.note(instruction);
    return instruction;
}

}  // namespace grilly::vulkan::ir
