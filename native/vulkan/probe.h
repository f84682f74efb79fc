// Times the work from which a device's rates are found. It takes nothing from the allocator.
#pragma once

#include <memory>

#include "vulkan/stream.h"

namespace grilly::vulkan {

class Probe {
  public:
    Probe(const Device& device, Stream& stream) : device_(device), stream_(stream) {}

    // Waits for earlier work, and returns the seconds from the kernel's submission to its end. Its
    // parameters are the address of so many bytes for its own use, and the float 0.5.
    double time_launch(const PipelinePointer& pipeline, uint64_t workgroups, uint64_t size_bytes);
    void free_memory();

  private:
    // Leaves the stream idle.
    Region prepare(uint64_t size_bytes);

    const Device& device_;
    Stream& stream_;
    std::unique_ptr<Buffer>& scratch_ = stream_.probe_memory;
};

}  // namespace grilly::vulkan
