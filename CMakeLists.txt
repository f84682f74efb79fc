cmake_minimum_required(VERSION 3.26)
project(grilly LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(GRILLY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(pybind11 CONFIG REQUIRED)

include(cmake/glad.cmake)
include(cmake/glslang.cmake)

pybind11_add_module(_native NO_EXTRAS)
# Files compile in three units: parsing pybind11 takes far longer than any of them.
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(folder storage graph launch plans host python vulkan)
  string(REGEX REPLACE "storage|graph|launch|plans|host" engine unit ${folder})
  file(GLOB sources CONFIGURE_DEPENDS native/${folder}/*.cpp)
  target_sources(_native PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
endforeach()
set_source_files_properties(
  native/storage/python_api.cpp native/host/planes.cpp native/vulkan/compiler.cpp
  native/vulkan/workers.cpp  # the macros of windows.h must not reach other files
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(_native PRIVATE native)
# One file alone sees glslang, so that a change of glslang rebuilds no other.
set_source_files_properties(
  native/vulkan/compiler.cpp PROPERTIES
  INCLUDE_DIRECTORIES "$<TARGET_PROPERTY:glslang_compiler,INTERFACE_INCLUDE_DIRECTORIES>"
  COMPILE_DEFINITIONS "$<TARGET_PROPERTY:glslang_compiler,INTERFACE_COMPILE_DEFINITIONS>")
target_link_libraries(_native PRIVATE glad_vulkan $<LINK_ONLY:glslang_compiler> Python::NumPy)
if(MSVC)
  # A unit that holds a folder of pybind11 code can outgrow the usual object format.
  target_compile_options(_native PRIVATE /bigobj /utf-8)
else()
  target_compile_options(_native PRIVATE $<$<CONFIG:Release>:-O2> -Wall -Wextra -Wno-missing-field-initializers)
endif()
if(WIN32)
  target_compile_definitions(_native PRIVATE NOMINMAX)
endif()
if(MINGW)
  target_compile_options(_native PRIVATE -Wa,-mbig-obj)
  # Python does not look on the path for the compiler's DLLs.
  target_link_options(_native PRIVATE -static)
endif()
if(GRILLY_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  target_compile_options(_native PRIVATE ${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  target_compile_definitions(_native PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(_native PRIVATE ${sanitizers})
endif()
if(APPLE)
  # dlopen searches these too. The last two are where Homebrew and the SDK put the Vulkan loader.
  set_target_properties(_native PROPERTIES INSTALL_RPATH "@loader_path/_libs;/opt/homebrew/lib;/usr/local/lib")
else()
  set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN/_libs")
endif()

install(TARGETS _native DESTINATION grilly)
# An editable install reads the shaders from the checkout.
if(NOT SKBUILD_STATE STREQUAL "editable")
  install(DIRECTORY shaders/ DESTINATION grilly/_shaders)
endif()
if(SKBUILD_STATE STREQUAL "wheel")
  include(cmake/licences.cmake)
endif()
