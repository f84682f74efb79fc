#include "array/dispatch.h"

#include <bit>
#include <cstdio>

#include "array/expression.h"
#include "array/placement.h"
#include "array/recording.h"

namespace grilly {

Dispatch::Dispatch(Context& context, bool wide)
    : context_(context), wide_(wide || !context.narrow_index), bytes_(256) {
    bindings_.reserve(8);
    needed_.reserve(8);
}

void Dispatch::bind(const View& view, Use use) {
    push(uint64_t{0});
    if (view.layout.size() == 0) {
        return;
    }
    const auto needed = static_cast<size_t>(
        std::ranges::find(needed_, view.storage, &Needed::storage) - needed_.begin());
    if (needed == needed_.size()) {
        needed_.push_back({.storage = view.storage, .contents = false});
    }
    needed_[needed].contents =
        needed_[needed].contents || use != Use::overwrite || !view.covers_storage();
    bindings_.push_back({.needed = needed,
                         .use = use,
                         .bytes = view.bytes(),
                         .first_byte = view.layout.offset * view.dtype.item_bytes(),
                         .field_offset_bytes = size_bytes_ - sizeof(uint64_t)});
}

void Dispatch::push_mirror(const View& output) {
    vulkan::Mirrors& mirrors = context_.gpu().mirrors;
    // Without small storage a part of a word takes an atomic, which mapped memory may not allow.
    const bool is_plain_store =
        output.dtype.item_bytes() >= 4 || context_.gpu().device.adapter.capabilities.small_storage;
    if (output.layout.size() != 1 || !output.covers_storage() || !is_plain_store ||
        Recording::current() != nullptr) {
        push(uint64_t{0});
        return;
    }
    mirrored_ = output.storage.get();
    mirror_turn_ = mirrors.take();
    push(mirrors.address(mirror_turn_));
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
    return size_bytes_ > context_.gpu().device.adapter.limits.push_constant_bytes;
}

PipelinePointer Dispatch::find_pipeline(Kernel& kernel, const Program* program) {
    return kernel.variant(context_, wide_, in_block(), program);
}

std::vector<vulkan::Access> Dispatch::fill_in_addresses() {
    std::vector<vulkan::Access> accesses;
    accesses.reserve(bindings_.size() + 1);
    for (const Binding& binding : bindings_) {
        const StoragePointer& storage = needed_[binding.needed].storage;
        if (Recording* recording = Recording::current()) {
            recording->note(storage, binding.use);
        }
        const uint64_t base = storage->device_side().address;
        const uint64_t address = base + static_cast<uint64_t>(binding.first_byte);
        std::memcpy(bytes_.data() + binding.field_offset_bytes, &address, sizeof(address));
        accesses.push_back({.begin = base + binding.bytes.begin,
                            .end = base + binding.bytes.end,
                            .writes = binding.use != Use::read});
    }
    if (mirrored_ != nullptr) {
        const uint64_t slot = context_.gpu().mirrors.address(mirror_turn_);
        accesses.push_back(
            {.begin = slot, .end = slot + vulkan::Mirrors::slot_bytes, .writes = true});
    }
    return accesses;
}

void Dispatch::record(const PipelinePointer& pipeline, int64_t workgroups) {
    Gpu& gpu = context_.gpu();
    Recording* recording = Recording::current();
    std::vector<vulkan::Access> accesses = fill_in_addresses();
    const auto release = [&](vulkan::Allocation* allocation) { gpu.allocator.free(allocation); };
    std::unique_ptr<vulkan::Allocation, decltype(release)> block(nullptr, release);
    bytes_.resize(size_bytes_);
    if (in_block()) {
        if (recording == nullptr) {
            block.reset(allocate_on_device(context_, size_bytes_));
            gpu.stream.write(block->region, bytes_);
        }
        const uint64_t address = block ? block->region.address : recording->keep(bytes_).address;
        accesses.push_back({.begin = address, .end = address + size_bytes_, .writes = false});
        bytes_.resize(sizeof(address));
        std::memcpy(bytes_.data(), &address, sizeof(address));
    }
    Launch launch{.pipeline = pipeline,
                  .workgroups = workgroups,
                  .push_constants = std::move(bytes_),
                  .accesses = std::move(accesses)};
    // An invocation takes four elements in most kernels.
    context_.large_launches += workgroups * pipeline->workgroup_size * 4 > tiny_elements ? 1 : 0;
    launch.add_to(gpu.stream);
    if (recording != nullptr) {
        recording->add_launch(std::move(launch));
    }
}

void Dispatch::mark_written() {
    // Writing back to an export can raise, so those come after the others are marked.
    for (const bool exported : {false, true}) {
        for (const Binding& binding : bindings_) {
            Storage& storage = *needed_[binding.needed].storage;
            if (binding.use != Use::read && (storage.exports > 0) == exported) {
                drop_expression(storage);
                storage.wrote_device(binding.bytes);
                storage.update_orphan_state();
            }
        }
    }
}

void Dispatch::run(const Kernel& kernel, const PipelinePointer& pipeline, int64_t workgroups) {
    if (engine().options.debug) {
        std::fprintf(stderr, "grilly: %s: %lld workgroups, %zu arrays, %zu parameter bytes\n",
                     kernel.name.c_str(), static_cast<long long>(workgroups), bindings_.size(),
                     size_bytes_);
    }
    if (const Recording* recording = Recording::current()) {
        recording->check_device(context_);
    }
    const Resident resident(context_, needed_, in_block() ? size_bytes_ : 0);
    record(pipeline, workgroups);
    mark_written();
    if (mirrored_ != nullptr) {
        mirrored_->mirror_turn = mirror_turn_;
    }
    if (engine().options.debug) {
        context_.gpu().stream.wait_idle();
        context_.gpu().raise_reported_fault();
    }
}

}  // namespace grilly
