// The compiled kernels that a device has loaded, and the bound on their number.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "vulkan/stream.h"

namespace grilly {

using vulkan::Pipeline;
using vulkan::PipelinePointer;

class Pipelines {
  public:
    Pipelines(const vulkan::Device& device, vulkan::Stream& stream)
        : device_(device), stream_(stream) {}

    // One that is yet to be compiled.
    PipelinePointer add(uint32_t workgroup_size);
    void note_use(Pipeline& pipeline) { pipeline.last_use = ++uses_; }

  private:
    // If too many are loaded, waits for the device and unloads those used longest ago.
    void make_room();

    const vulkan::Device& device_;
    vulkan::Stream& stream_;
    std::vector<PipelinePointer> loaded_;
    uint64_t uses_ = 0;
};

}  // namespace grilly
