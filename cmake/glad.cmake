# Defines glad_vulkan: the Vulkan header and a stub that opens the loader at run time.

set(glad_folder ${CMAKE_CURRENT_BINARY_DIR}/glad)
string(JOIN , glad_extensions
  VK_AMD_shader_core_properties2
  VK_EXT_debug_utils
  VK_EXT_layer_settings
  VK_EXT_memory_budget
  VK_EXT_subgroup_size_control
  VK_EXT_validation_features
  VK_KHR_cooperative_matrix
  VK_KHR_maintenance4
  VK_KHR_pipeline_executable_properties
  VK_KHR_portability_enumeration
  VK_KHR_shader_integer_dot_product
  VK_NV_shader_sm_builtins)

add_custom_command(
  OUTPUT ${glad_folder}/src/vulkan.c ${glad_folder}/include/glad/vulkan.h
  COMMAND Python::Interpreter -m glad --quiet --reproducible --api vulkan=1.2
          --extensions ${glad_extensions} --out-path ${glad_folder} c --mx --loader
  COMMENT "Generating the Vulkan header and loader stub"
  VERBATIM)

# Compiled as C++, so that the build needs one compiler.
set_source_files_properties(${glad_folder}/src/vulkan.c PROPERTIES LANGUAGE CXX)
add_library(glad_vulkan STATIC ${glad_folder}/src/vulkan.c)
set_target_properties(glad_vulkan PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_include_directories(glad_vulkan SYSTEM PUBLIC ${glad_folder}/include)
target_link_libraries(glad_vulkan PUBLIC ${CMAKE_DL_LIBS})
