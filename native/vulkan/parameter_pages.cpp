#include "vulkan/parameter_pages.h"

#include <cstring>

namespace grilly::vulkan {

void ParameterPages::turn_page(const Encoder& encoder) {
    page_ = (page_ + 1) % pages;
    used_bytes_ = 0;
    encoder.copy(mapped_.region.advanced(page_ * page_bytes),
                 local_.region.advanced(page_ * page_bytes), page_bytes);
}

uint64_t ParameterPages::add(std::span<const std::byte> bytes, uint64_t ticket) {
    constexpr uint64_t alignment_bytes = 16;  // as shaders declare the block
    const uint64_t offset_bytes = (page_ * page_bytes) + used_bytes_;
    std::memcpy(mapped_.mapped + offset_bytes, bytes.data(), bytes.size());
    used_bytes_ += (bytes.size() + alignment_bytes - 1) / alignment_bytes * alignment_bytes;
    tickets_[page_] = ticket;
    return local_.region.address + offset_bytes;
}

}  // namespace grilly::vulkan
