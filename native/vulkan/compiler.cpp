#include "vulkan/compiler.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <glslang/build_info.h>

#include <memory>
#include <mutex>

#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

// Numbers from the SPIR-V specification.
constexpr size_t header_words = 5;
constexpr uint32_t op_extended_instruction = 12;
constexpr uint32_t op_first_type = 19;
constexpr uint32_t op_last_type = 39;
constexpr uint32_t op_decorate = 71;
constexpr uint32_t extended_fma = 50;
constexpr uint32_t decoration_no_contraction = 42;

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

// GLSL's `precise` does not reach through function calls, so the decoration is added here.
void forbid_contraction(std::vector<uint32_t>& words) {
    std::vector<uint32_t> decorations;
    size_t first_type = 0;
    for (size_t at = header_words; at < words.size(); at += words[at] >> 16U) {
        const uint32_t opcode = words[at] & 0xFFFFU;
        if (first_type == 0 && opcode >= op_first_type && opcode <= op_last_type) {
            first_type = at;
        }
        if (is_float_arithmetic(&words[at])) {
            const uint32_t result = words[at + 2];
            decorations.insert(decorations.end(),
                               {(3U << 16U) | op_decorate, result, decoration_no_contraction});
        }
    }
    words.insert(words.begin() + static_cast<ptrdiff_t>(first_type), decorations.begin(),
                 decorations.end());
}

}  // namespace

std::vector<uint32_t> compile_glsl(const std::string& source) {
    static std::once_flag initialized;
    std::call_once(initialized, glslang_initialize_process);

    const glslang_input_t input{.language = GLSLANG_SOURCE_GLSL,
                                .stage = GLSLANG_STAGE_COMPUTE,
                                .client = GLSLANG_CLIENT_VULKAN,
                                .client_version = GLSLANG_TARGET_VULKAN_1_2,
                                .target_language = GLSLANG_TARGET_SPV,
                                .target_language_version = GLSLANG_TARGET_SPV_1_5,
                                .code = source.c_str(),
                                .default_version = 460,
                                .default_profile = GLSLANG_NO_PROFILE,
                                .messages = GLSLANG_MSG_DEFAULT_BIT,
                                .resource = glslang_default_resource()};
    const std::unique_ptr<glslang_shader_t, decltype(&glslang_shader_delete)> shader(
        glslang_shader_create(&input), glslang_shader_delete);
    if (glslang_shader_preprocess(shader.get(), &input) == 0 ||
        glslang_shader_parse(shader.get(), &input) == 0) {
        throw Error(glslang_shader_get_info_log(shader.get()));
    }
    const std::unique_ptr<glslang_program_t, decltype(&glslang_program_delete)> program(
        glslang_program_create(), glslang_program_delete);
    glslang_program_add_shader(program.get(), shader.get());
    constexpr int rules = GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT;
    if (glslang_program_link(program.get(), rules) == 0) {
        throw Error(glslang_program_get_info_log(program.get()));
    }
    glslang_spv_options_t options{.disable_optimizer = true};
    glslang_program_SPIRV_generate_with_options(program.get(), GLSLANG_STAGE_COMPUTE, &options);
    std::vector<uint32_t> words(glslang_program_SPIRV_get_size(program.get()));
    glslang_program_SPIRV_get(program.get(), words.data());
    forbid_contraction(words);
    return words;
}

std::string compiler_identity() {
    return "glslang " + std::to_string(GLSLANG_VERSION_MAJOR) + "." +
           std::to_string(GLSLANG_VERSION_MINOR) + "." + std::to_string(GLSLANG_VERSION_PATCH) +
           ", exact arithmetic and conversions";
}

}  // namespace grilly::vulkan
