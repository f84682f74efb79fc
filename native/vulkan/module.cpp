#include "vulkan/module.h"

#include <algorithm>

namespace grilly::vulkan::ir {
namespace {

constexpr size_t module_header_words = 5;
constexpr size_t bound_word = 3;

}  // namespace

bool Instruction::declares_type() const {
    return (opcode >= op_type_void && opcode <= op_type_forward_pointer) ||
           opcode == op_type_cooperative_matrix;
}

std::string Instruction::text(size_t first) const {
    std::string found;
    for (size_t at = 4 * first; at < 4 * operands.size(); ++at) {
        found += static_cast<char>(operands[at / 4] >> (8 * (at % 4)));
    }
    return found.substr(0, found.find('\0'));
}

Module::Module(std::span<const uint32_t> words)
    : header_(words.begin(), words.begin() + module_header_words), bound_(words[bound_word]) {
    std::vector<Instruction>* section = &head;
    for (size_t at = module_header_words; at < words.size(); at += words[at] >> 16U) {
        const auto operands = words.subspan(at + 1, (words[at] >> 16U) - 1);
        Instruction instruction{words[at] & 0xFFFFU, {operands.begin(), operands.end()}};
        if (instruction.opcode == op_function) {
            section = &code;
        } else if (instruction.declares_type()) {
            section = &globals;
        }
        if (section != &head) {
            note(instruction);
        }
        section->push_back(std::move(instruction));
    }
}

std::vector<uint32_t> Module::words() const {
    std::vector<uint32_t> words = header_;
    words[bound_word] = bound_;
    for (const auto* section : {&head, &globals, &code}) {
        for (const auto& [opcode, operands] : *section) {
            words.push_back(static_cast<uint32_t>(operands.size() + 1) << 16U | opcode);
            words.insert(words.end(), operands.begin(), operands.end());
        }
    }
    return words;
}

void Module::note(const Instruction& instruction) {
    if (instruction.declares_type()) {
        types_.insert_or_assign(instruction.operands[0], instruction);
    } else if (defines_value(instruction)) {
        value_types_[instruction.operands[1]] = instruction.operands[0];
    }
}

void Module::require_capability(uint32_t capability) {
    if (std::ranges::none_of(head, [&](const Instruction& known) {
            return known.opcode == op_capability && known.operands[0] == capability;
        })) {
        head.insert(head.begin(), Instruction{op_capability, {capability}});
    }
}

// Outside the head, no other instruction starts with a type.
bool Module::defines_value(const Instruction& instruction) const {
    return !instruction.declares_type() && instruction.operands.size() >= 2 &&
           types_.contains(instruction.operands[0]);
}

Id Module::type_of(Id value) const {
    const auto found = value_types_.find(value);
    return found == value_types_.end() ? 0 : found->second;
}

std::string Module::type_name(Id id) const {
    if (id == 0) {
        return {};
    }
    const auto& [opcode, operands] = type(id);
    switch (opcode) {
        case op_type_bool:
            return "bool";
        case op_type_int:
            return (operands[2] != 0 ? "i" : "u") + std::to_string(operands[1]);
        case op_type_float:
            return "f" + std::to_string(operands[1]);
        case op_type_vector:
        case op_type_matrix:
            return type_name(operands[1]) + "x" + std::to_string(operands[2]);
        default:
            return {};
    }
}

}  // namespace grilly::vulkan::ir
