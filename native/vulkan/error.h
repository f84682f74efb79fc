// The exceptions of the Vulkan layer.
#pragma once

#include <glad/vulkan.h>

#include <stdexcept>
#include <string>

namespace grilly::vulkan {

struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct OutOfMemory : Error {
    using Error::Error;
};

// Throws unless `result` is a success code. `call` names the Vulkan function.
void check(VkResult result, const char* call);

}  // namespace grilly::vulkan
