#include "vulkan/spirv.h"

#include <cstddef>
#include <set>
#include <string_view>

namespace grilly::vulkan {
namespace {

// Numbers from the SPIR-V specification.
constexpr size_t header_words = 5;
constexpr uint32_t op_extension = 10;
constexpr uint32_t op_extended_instruction = 12;
constexpr uint32_t op_memory_model = 14;
constexpr uint32_t op_execution_mode = 16;
constexpr uint32_t op_capability = 17;
constexpr uint32_t op_first_type = 19;
constexpr uint32_t op_type_float = 22;
constexpr uint32_t op_last_type = 39;
constexpr uint32_t op_decorate = 71;
constexpr uint32_t extended_fma = 50;
constexpr uint32_t decoration_no_contraction = 42;
constexpr uint32_t capability_bfloat16_type = 5116;
constexpr uint32_t capability_bfloat16_cooperative_matrix = 5118;
constexpr uint32_t encoding_bfloat16 = 0;

bool is_float_arithmetic(const uint32_t* instruction) {
    switch (instruction[0] & 0xFFFFU) {
        // Mesa 26 would otherwise skip the middle rounding of double(float(x)) and its kin.
        case 109:  // OpConvertFToU
        case 110:  // OpConvertFToS
        case 111:  // OpConvertSToF
        case 112:  // OpConvertUToF
        case 115:  // OpFConvert
        case 127:  // OpFNegate
        case 129:  // OpFAdd
        case 131:  // OpFSub
        case 133:  // OpFMul
        case 136:  // OpFDiv
        case 142:  // OpVectorTimesScalar
        case 148:  // OpDot
            return true;
        case op_extended_instruction:
            return instruction[4] == extended_fma;
        default:
            return false;
    }
}

uint32_t opening_word(uint32_t opcode, uint32_t word_count) { return word_count << 16U | opcode; }

size_t find_instruction(const std::vector<uint32_t>& words, uint32_t lowest, uint32_t highest) {
    size_t at = header_words;
    while ((words.at(at) & 0xFFFFU) < lowest || (words[at] & 0xFFFFU) > highest) {
        at += words[at] >> 16U;
    }
    return at;
}

void insert_at(std::vector<uint32_t>& words, size_t at, const std::vector<uint32_t>& added) {
    words.insert(words.begin() + static_cast<ptrdiff_t>(at), added.begin(), added.end());
}

// The name's bytes fill words from the low end, and at least one zero follows them.
std::vector<uint32_t> extension_instruction(std::string_view name) {
    std::vector<uint32_t> words(name.size() / 4 + 2);
    words[0] = opening_word(op_extension, static_cast<uint32_t>(words.size()));
    for (size_t at = 0; at < name.size(); ++at) {
        words[1 + (at / 4)] |= static_cast<uint32_t>(name[at]) << (8 * (at % 4));
    }
    return words;
}

}  // namespace

void forbid_contraction(std::vector<uint32_t>& words) {
    std::vector<uint32_t> decorations;
    std::set<uint32_t> precise;  // in the source, and so decorated already
    for (size_t at = header_words; at < words.size(); at += words[at] >> 16U) {
        if (words[at] == opening_word(op_decorate, 3) &&
            words[at + 2] == decoration_no_contraction) {
            precise.insert(words[at + 1]);
        } else if (is_float_arithmetic(&words[at]) && !precise.contains(words[at + 2])) {
            const uint32_t result = words[at + 2];
            decorations.insert(decorations.end(),
                               {opening_word(op_decorate, 3), result, decoration_no_contraction});
        }
    }
    insert_at(words, find_instruction(words, op_first_type, op_last_type), decorations);
}

void add_float_controls(std::vector<uint32_t>& words, std::span<const FloatControl> controls) {
    // Every compute shader has a mode already: its workgroup size.
    const size_t first_mode = find_instruction(words, op_execution_mode, op_execution_mode);
    const uint32_t entry_point = words[first_mode + 1];
    std::set<uint32_t> capabilities;
    for (const FloatControl& control : controls) {
        insert_at(words, first_mode,
                  {opening_word(op_execution_mode, 4), entry_point, control.mode, control.width});
        capabilities.insert(control.capability);
    }
    for (const uint32_t capability : capabilities) {
        insert_at(words, header_words, {opening_word(op_capability, 2), capability});
    }
}

void turn_float16_into_bfloat16(std::vector<uint32_t>& words) {
    for (size_t at = header_words; at < words.size(); at += words[at] >> 16U) {
        if (words[at] == opening_word(op_type_float, 3) && words[at + 2] == 16) {
            words[at] = opening_word(op_type_float, 4);
            insert_at(words, at + 3, {encoding_bfloat16});
        }
    }
    insert_at(words, find_instruction(words, op_extension, op_memory_model),
              extension_instruction("SPV_KHR_bfloat16"));
    insert_at(words, header_words,
              {opening_word(op_capability, 2), capability_bfloat16_type,
               opening_word(op_capability, 2), capability_bfloat16_cooperative_matrix});
}

}  // namespace grilly::vulkan
