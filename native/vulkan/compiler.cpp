#include "vulkan/compiler.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <glslang/build_info.h>

#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "vulkan/error.h"
#include "vulkan/float64.h"
#include "vulkan/metal.h"

namespace grilly::vulkan {
namespace {

constexpr std::string_view float64_marker = "\n#pragma float64_routines\n";

struct Translation {
    std::vector<uint32_t> words;
    std::string preprocessed;
};

Translation translate(const std::string& name, const std::string& source, int link_options = 0) {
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
    if (glslang_program_link(program.get(), rules | link_options) == 0) {
        throw Error(name + " does not compile:\n" + glslang_program_get_info_log(program.get()));
    }
    glslang_spv_options_t options{.disable_optimizer = true};
    glslang_program_SPIRV_generate_with_options(program.get(), GLSLANG_STAGE_COMPUTE, &options);
    std::vector<uint32_t> words(glslang_program_SPIRV_get_size(program.get()));
    glslang_program_SPIRV_get(program.get(), words.data());
    return {std::move(words), glslang_shader_get_preprocessed_code(shader.get())};
}

// Every kernel brings the same text, which is compiled once.
const ir::Library& float64_routines(const std::string& source) {
    // Workers may still be compiling when the process exits, so these are never destroyed.
    static auto* const mutex = new std::mutex;
    static auto* const known = new std::map<std::string, ir::Library>;
    const std::scoped_lock lock(*mutex);
    if (!known->contains(source)) {
        known->try_emplace(source,
                           translate("float64", source, GLSLANG_MSG_KEEP_UNCALLED_BIT).words);
    }
    return known->at(source);
}

void emulate_float64(std::vector<uint32_t>& words, const std::string& name,
                     const std::string& routines) {
    ir::Module module(words);
    if (!ir::uses_float64(module)) {
        return;
    }
    const ir::Library& library = float64_routines(routines);
    try {
        const ir::Id first_routine = module.new_id();
        ir::call_float64_routines(module, library);
        ir::keep_long_loops_rolled(module, first_routine);
        ir::retype_float64(module);
    } catch (const Error& error) {
        throw Error(name + " does not compile:\nERROR: the device has no float64, and " +
                    error.what());
    }
    words = module.words();
}

}  // namespace

std::vector<uint32_t> compile_glsl(const std::string& name, const std::string& source,
                                   std::span<const FloatControl> controls) {
    const size_t marker = source.rfind(float64_marker);
    Translation translation = translate(name, source.substr(0, marker));
    std::vector<uint32_t> words = std::move(translation.words);
    const std::string_view preprocessed = translation.preprocessed;
    if (marker != std::string::npos) {
        emulate_float64(words, name, source.substr(marker + float64_marker.size()));
    }
    forbid_contraction(words);
    add_float_controls(words, controls);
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
