// Errors that a kernel finds, such as an index out of bounds. The call has returned by then, so the
// error belongs to what the kernel wrote, and passes to whatever is computed from that.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "storage/python_api.h"
#include "vulkan/stream.h"

namespace grilly {

// What one launch tests.
struct Check {
    // For the call that this thread is making.
    static Check here(py::object error = {});

    py::object error;   // null for an index out of bounds
    py::object origin;  // the user's line
    unsigned long thread = 0;
};

struct Failure {
    Check check;
    int64_t index = 0;
    int64_t extent = 0;
    bool reported = false;

    // A new exception each time, since raising one changes it.
    [[nodiscard]] py::object exception() const;
    [[noreturn]] void raise();
};

// Mapped memory in which one run of a check reports. Laid out as in shaders/common/fault.glsl.
struct Slot {
    struct Report {
        int64_t raised;
        int64_t index;
        int64_t extent;
    };
    Report* report;
    uint64_t address;
};

// Whether the checks behind a value have all passed. It is open until their batch has finished.
struct Verdict {
    [[nodiscard]] bool has_passed() const { return settled && !failure; }

    uint64_t ticket = 0;
    bool settled = false;
    bool is_void = false;  // the launch never ran, since its kernel could not be compiled
    std::vector<std::pair<Check, Slot>> checks;
    std::vector<std::shared_ptr<Verdict>> grounds;
    std::shared_ptr<Failure> failure;
};

// Null for a value that depends on no check.
using VerdictPointer = std::shared_ptr<Verdict>;

// No kernel may read what a void launch was to write: it might take that for offsets.
inline void refuse_if_void(const VerdictPointer& verdict) {
    if (verdict && verdict->is_void) {
        verdict->failure->raise();
    }
}

// The verdicts that a new value depends on.
class Grounds {
  public:
    void add(const VerdictPointer& verdict) {
        if (verdict && !verdict->has_passed() &&
            std::ranges::find(verdicts, verdict) == verdicts.end()) {
            verdicts.push_back(verdict);
        }
    }

    std::vector<VerdictPointer> verdicts;
};

class Verdicts {
  public:
    Verdicts(const vulkan::Device& device, vulkan::Stream& stream)
        : device_(device), stream_(stream) {}

    // The slots that the next `join` with this many checks will take. Only this can fail, so call
    // it before the launch.
    std::span<const Slot> next_slots(size_t count);
    // The verdict on what the latest command wrote.
    VerdictPointer join(Grounds grounds, std::span<const Check> checks = {});

    // A verdict for each of the latest command's checks, since its outputs may depend on only some.
    std::vector<VerdictPointer> open_each(std::span<const Check> checks);

    // Waits for the verdict, and raises its error if it has one.
    void raise_if_failed(const Verdict& verdict);
    // Waits for it too, but only counts its error as reported.
    void dismiss(const Verdict& verdict);
    // Raises the first error of this thread's finished launches that no read has raised.
    void raise_unreported();
    // Those of all threads, as exceptions. They then count as reported.
    py::list take_unreported();

  private:
    void settle_finished();
    void settle(Verdict& verdict);

    const vulkan::Device& device_;
    vulkan::Stream& stream_;
    std::deque<vulkan::Buffer> buffers_;
    std::vector<Slot> free_slots_;
    std::deque<VerdictPointer> open_;  // oldest first, so each comes after its grounds
    std::vector<std::shared_ptr<Failure>> unreported_;
};

}  // namespace grilly
