// One launch being put together: its parameter bytes and the arrays that it touches.
#pragma once

#include <cstring>

#include "launch/kernel.h"
#include "storage/loan.h"
#include "storage/residency.h"

namespace grilly {

enum class Use : uint8_t { read, overwrite, update };

// Whether 32-bit indices are too few. The margin leaves room for rounding up to a workgroup.
inline bool is_wide(int64_t count) {
    constexpr int64_t largest_narrow = (int64_t{1} << 31) - (int64_t{1} << 24);
    return count > largest_narrow || count < -largest_narrow;
}
inline bool is_wide(const Layout& layout) {
    return is_wide(layout.size()) || is_wide(layout.span().size());
}

// Some of a launch's storages and checks, a bit for each. The last stands for all from there on.
struct Sources {
    static uint64_t bit(size_t which) { return uint64_t{1} << std::min<size_t>(which, 63); }
    static Sources all() { return {.storages = UINT64_MAX, .checks = UINT64_MAX}; }
    static Sources of_check(size_t which) { return {.checks = bit(which)}; }

    Sources& operator|=(const Sources& other) {
        storages |= other.storages;
        checks |= other.checks;
        return *this;
    }
    bool operator==(const Sources&) const = default;

    uint64_t storages = 0;
    uint64_t checks = 0;
};

// The part of a storage that a launch reads or writes.
struct Touched {
    static Touched of(const View& view) {
        return {.storage = view.storage,
                .first_byte = view.first_byte(),
                .bytes = view.layout.size() == 0 ? Span{} : view.bytes(),
                .item_bytes = view.dtype.item_bytes(),
                .fills_storage = view.covers_storage()};
    }

    const StoragePointer& storage;
    int64_t first_byte;  // the kernel gets its address
    Span bytes;
    int64_t item_bytes;
    bool fills_storage = false;
    // A pending twin, which takes the storage's contents once the launch has written them.
    StoragePointer heir;
};

class Dispatch {
  public:
    // The arguments are only for the estimate of its work. They are still to be pushed.
    Dispatch(Context& context, bool wide, std::span<const Field::Argument> arguments = {});

    // Pushes the address of the view's first element, which `run` fills in. What is read must not
    // be pending, and what is written must have no pending readers that outlive the launch.
    // What is written depends on `sources`. Returns the view's own bit.
    Sources bind(const Touched& touched, Use use, Sources sources = Sources::all());

    // Pushes the address at which the kernel reports that a check has failed.
    void push_fault(Check check);

    // Pushes the address at which the kernel is to write that output again, or zero if it need not.
    void push_mirror(const View& output);

    // Fields are laid out by GLSL's std430 rules.
    template <typename Number>
    void push(Number number) {
        const size_t offset_bytes =
            (size_bytes_ + sizeof(Number) - 1) / sizeof(Number) * sizeof(Number);
        size_bytes_ = offset_bytes + sizeof(Number);
        if (size_bytes_ > bytes_.size()) {
            bytes_.resize(2 * size_bytes_);
        }
        std::memcpy(bytes_.data() + offset_bytes, &number, sizeof(Number));
    }
    void push_index(int64_t index);
    [[nodiscard]] size_t index_bytes() const { return wide_ ? sizeof(int64_t) : sizeof(int32_t); }
    // For the items of an array that the kernel will not read.
    void pad_to(size_t size_bytes);
    void push_divisor(int64_t divisor);
    void push_scalar(DType dtype, const Scalar& scalar);

    PipelinePointer find_pipeline(const Kernel& kernel, const Program* program);
    // Brings the arrays to the device, records the launch, and marks what it writes as valid
    // there. If it throws DoesNotFit, no array has changed.
    // Placement takes it for a large launch by its `elements`.
    void run(const Kernel& kernel, const PipelinePointer& pipeline, int64_t workgroups,
             int64_t elements);

  private:
    struct Binding {
        size_t needed;  // its storage's place in `needed_`
        Use use;
        Span bytes;
        int64_t first_byte;
        size_t field_offset_bytes;
        int64_t item_bytes;
        Sources sources;
        bool keeps_the_rest;  // of its storage's contents
        StoragePointer heir;
    };

    [[nodiscard]] bool in_block() const;
    std::vector<vulkan::Access> fill_in_addresses();
    void record(const PipelinePointer& pipeline, int64_t workgroups, const vulkan::Demand& demand);
    [[nodiscard]] Vector<std::optional<Loan>> take_loans() const;
    void pass_on_verdicts();
    void mark_written(std::span<const std::optional<Loan>> loans);

    Context& context_;
    bool wide_;
    std::span<const Field::Argument> arguments_;
    const Program* program_ = nullptr;
    int64_t spanned_bytes_ = 0;
    Vector<std::byte> bytes_;  // with room to spare
    size_t size_bytes_ = 0;
    Vector<Binding> bindings_;
    Vector<Needed> needed_;
    Vector<Check> checks_;
    Vector<size_t> fault_offsets_bytes_;
    Vector<std::pair<Storage*, uint64_t>> mirrored_;  // each with its turn
};

}  // namespace grilly
