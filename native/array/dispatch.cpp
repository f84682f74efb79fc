#include "array/dispatch.h"

#include <bit>
#include <cstdio>

#include "array/expression.h"

namespace grilly {

Dispatch::Dispatch(Context& context, bool wide)
    : context_(context), wide_(wide || !context.narrow_index) {
    bytes_.reserve(256);
    accesses_.reserve(8);
}

void Dispatch::bind(const View& view, Use use) {
    Storage& storage = *view.storage;
    if (view.layout.size() == 0) {
        push(uint64_t{0});
        return;
    }
    const bool keeps_contents = use != Use::overwrite || !view.covers_storage();
    // An exported storage stays stale on the device, yet one upload serves the whole launch.
    if (keeps_contents && std::ranges::count(refreshed_exports_, &storage) == 0) {
        storage.refresh_device();
        if (storage.exports > 0) {
            refreshed_exports_.push_back(&storage);
        }
    }
    const uint64_t base = storage.device_side().address;
    const Span bytes = view.bytes();
    push(base + static_cast<uint64_t>(view.layout.offset * view.dtype.item_bytes()));
    accesses_.push_back(
        {.begin = base + bytes.begin, .end = base + bytes.end, .writes = use != Use::read});
    if (use != Use::read) {
        written_.push_back({.storage = view.storage, .bytes = bytes});
    }
}

void Dispatch::push_index(int64_t index) {
    if (wide_) {
        push(index);
    } else {
        push(static_cast<int32_t>(index));
    }
}

// Narrow kernels divide by multiplying and shifting (Granlund and Montgomery, 1994).
void Dispatch::push_divisor(int64_t divisor) {
    push_index(divisor);
    if (!wide_) {
        const auto value = static_cast<uint64_t>(std::max<int64_t>(divisor, 1));
        const auto shift = static_cast<uint32_t>(std::bit_width(value - 1));
        push(static_cast<uint32_t>(((((uint64_t{1} << shift) - value) << 32U) / value) + 1));
        push(shift);
    }
}

void Dispatch::push_scalar(DType dtype, const Scalar& scalar) {
    const auto words = std::bit_cast<std::array<uint64_t, 2>>(scalar.bytes);
    if (dtype.item_bytes() <= 4) {
        push(static_cast<uint32_t>(words[0]));
        return;
    }
    push(words[0]);
    if (dtype.item_bytes() == 16) {
        push(words[1]);
    }
}

bool Dispatch::in_block() const {
    return bytes_.size() > context_.gpu().device.adapter.limits.push_constant_bytes;
}

const Pipeline& Dispatch::find_pipeline(Kernel& kernel, const Program* program) {
    return kernel.variant(context_, wide_, in_block(), program);
}

void Dispatch::record(const Pipeline& pipeline, int64_t workgroups) {
    Gpu& gpu = context_.gpu();
    if (!in_block()) {
        gpu.stream.dispatch(pipeline.handle, bytes_, workgroups, accesses_);
        return;
    }
    const auto release = [&](vulkan::Allocation* allocation) { gpu.allocator.free(allocation); };
    const std::unique_ptr<vulkan::Allocation, decltype(release)> block(gpu.allocate(bytes_.size()),
                                                                       release);
    const uint64_t address = block->region.address;
    gpu.stream.write(block->region, bytes_);
    accesses_.push_back({.begin = address, .end = address + bytes_.size(), .writes = false});
    gpu.stream.dispatch(pipeline.handle, std::as_bytes(std::span(&address, 1)), workgroups,
                        accesses_);
}

void Dispatch::run(const Kernel& kernel, const Pipeline& pipeline, int64_t workgroups) {
    record(pipeline, workgroups);
    // Writing back to an export can raise, so those come after the others are marked.
    std::ranges::partition(written_,
                           [](const Written& written) { return written.storage->exports == 0; });
    for (const Written& written : written_) {
        drop_expression(*written.storage);
        written.storage->wrote_device(written.bytes);
        written.storage->update_orphan_state();
    }
    if (engine().options.debug) {
        std::fprintf(stderr, "grilly: %s: %lld workgroups, %zu arrays, %zu parameter bytes\n",
                     kernel.name.c_str(), static_cast<long long>(workgroups), accesses_.size(),
                     bytes_.size());
        context_.gpu().stream.wait_idle();
        context_.gpu().raise_reported_fault();
    }
}

}  // namespace grilly
