// Times the work from which a device's rates are found. It takes nothing from the allocator.
#pragma once

#include <memory>

#include "vulkan/stream.h"

namespace grilly::vulkan {

class Probe {
  public:
    Probe(const Device& device, Stream& stream) : device_(device), stream_(stream) {}

    // Each waits for earlier work, and returns the seconds from its submission to its end.

    // The kernel's parameters are an address at which it may write a word, and the float 0.5.
    double time_launch(const PipelinePointer& pipeline, uint64_t workgroups);
    // Each copy is from one half of that much memory to the other.
    double time_copies(uint64_t size_bytes, uint64_t count);
    void free_memory();

  private:
    // Leaves the stream idle.
    Region prepare(uint64_t size_bytes);

    const Device& device_;
    Stream& stream_;
    std::unique_ptr<Buffer>& scratch_ = stream_.probe_memory;
};

}  // namespace grilly::vulkan
