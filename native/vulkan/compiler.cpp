#include "vulkan/compiler.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <glslang/build_info.h>

#include <memory>
#include <mutex>
#include <string_view>

#include "vulkan/error.h"
#include "vulkan/metal.h"

namespace grilly::vulkan {

std::vector<uint32_t> compile_glsl(const std::string& name, const std::string& source,
                                   std::span<const FloatControl> controls) {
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
        throw Error(name + " does not compile:\n" + glslang_shader_get_info_log(shader.get()));
    }
    const std::unique_ptr<glslang_program_t, decltype(&glslang_program_delete)> program(
        glslang_program_create(), glslang_program_delete);
    glslang_program_add_shader(program.get(), shader.get());
    constexpr int rules = GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT;
    if (glslang_program_link(program.get(), rules) == 0) {
        throw Error(name + " does not compile:\n" + glslang_program_get_info_log(program.get()));
    }
    glslang_spv_options_t options{.disable_optimizer = true};
    glslang_program_SPIRV_generate_with_options(program.get(), GLSLANG_STAGE_COMPUTE, &options);
    std::vector<uint32_t> words(glslang_program_SPIRV_get_size(program.get()));
    glslang_program_SPIRV_get(program.get(), words.data());
    forbid_contraction(words);
    add_float_controls(words, controls);
    const std::string_view preprocessed = glslang_shader_get_preprocessed_code(shader.get());
    if (preprocessed.find("#pragma float16_is_bfloat16") != std::string_view::npos) {
        turn_float16_into_bfloat16(words);
    }
    if (preprocessed.find("#pragma arithmetic_for_metal") != std::string_view::npos) {
        rewrite_arithmetic_for_metal(words);
    }
    return words;
}

void warm_up_compiler() { compile_glsl("nothing", "#version 460\nvoid main() {}\n", {}); }

std::string compiler_identity() {
    return "glslang " + std::to_string(GLSLANG_VERSION_MAJOR) + "." +
           std::to_string(GLSLANG_VERSION_MINOR) + "." + std::to_string(GLSLANG_VERSION_PATCH) +
           ", exact arithmetic and conversions";
}

}  // namespace grilly::vulkan
