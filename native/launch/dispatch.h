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

// Some of a launch's storages, a bit for each. The last bit stands for all from there on.
using Sources = uint64_t;
inline constexpr Sources all_sources = ~Sources{0};

class Dispatch {
  public:
    Dispatch(Context& context, bool wide);

    // Pushes the address of the view's first element, which `run` fills in. What is read must not
    // be pending, and what is written must have no pending readers that outlive the launch.
    // What is written depends on `sources`. Returns the view's own bit.
    Sources bind(const View& view, Use use, Sources sources = all_sources);

    // Pushes the address at which the kernel reports `error`, or if that is null a bad index.
    void push_fault(py::object error);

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
    void push_divisor(int64_t divisor);
    void push_scalar(DType dtype, const Scalar& scalar);

    PipelinePointer find_pipeline(const Kernel& kernel, const Program* program);
    // Brings the arrays to the device, records the launch, and marks what it writes as valid
    // there. If it throws DoesNotFit, no array has changed.
    void run(const Kernel& kernel, const PipelinePointer& pipeline, int64_t workgroups);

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
    };

    [[nodiscard]] bool in_block() const;
    std::vector<vulkan::Access> fill_in_addresses();
    void record(const PipelinePointer& pipeline, int64_t workgroups);
    [[nodiscard]] std::vector<std::optional<Loan>> take_loans() const;
    void pass_on_verdicts();
    void mark_written(std::span<const std::optional<Loan>> loans);

    Context& context_;
    bool wide_;
    std::vector<std::byte> bytes_;  // with room to spare
    size_t size_bytes_ = 0;
    std::vector<Binding> bindings_;
    std::vector<Needed> needed_;
    std::optional<Check> check_;
    size_t fault_offset_bytes_ = 0;
    Storage* mirrored_ = nullptr;
    uint64_t mirror_turn_ = 0;
};

}  // namespace grilly
