// VK_KHR_shader_bfloat16, which is newer than the registry in glad2 2.0.8.
#pragma once

#include "vulkan/instance.h"

namespace grilly::vulkan {

constexpr const char* bfloat16_extension = "VK_KHR_shader_bfloat16";
// Of both the component type and the structure below.
constexpr int32_t bfloat16_enumerant = 1000141000;

struct Bfloat16Features {
    int32_t structure_type = bfloat16_enumerant;
    void* next = nullptr;
    VkBool32 type = VK_FALSE;
    VkBool32 dot_product = VK_FALSE;
    VkBool32 cooperative_matrix = VK_FALSE;
};

}  // namespace grilly::vulkan
