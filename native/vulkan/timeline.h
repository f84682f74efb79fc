// A queue's progress: submits command buffers, tells which have finished, and waits for them.
//
// A *ticket* is a command's number, counted from one. A command buffer signals the ticket of its
// last command. If one is lost, arrays count on results that will never come, so every later call
// throws.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "vulkan/device.h"

namespace grilly::vulkan {

// Runs a call that may block for a moment. The embedder releases its locks meanwhile, and may
// throw afterwards to abandon the wait.
using BlockingRunner = void (*)(const std::function<void()>& call);

// Tells a wait that what it is for can be seen already. It runs without the embedder's locks.
using Arrival = std::function<bool()>;

class Timeline {
  public:
    explicit Timeline(const Device& device);

    void submit(VkCommandBuffer commands, uint64_t ticket);
    // Asks the driver for the latest ticket that has finished.
    uint64_t poll();
    // The ticket must have been submitted.
    void wait(uint64_t ticket, BlockingRunner run_blocking, const Arrival& has_arrived);

    [[nodiscard]] uint64_t submitted() const { return submitted_; }
    // As of the last `poll` or `wait`.
    [[nodiscard]] uint64_t finished() const { return finished_; }

    // As `check`, but a failure other than a lack of memory loses the timeline.
    void guard(VkResult result, const char* call);
    // Throws, as every later call will.
    void lose(const std::string& cause);
    void check_not_lost() const;
    [[nodiscard]] bool is_lost() const { return !loss_.empty(); }

  private:
    struct Outcome {
        VkResult result = VK_SUCCESS;
        const char* call = "";
        bool arrived = false;
    };

    [[nodiscard]] Outcome spin_until(uint64_t ticket, const Arrival& has_arrived) const;
    [[nodiscard]] Outcome sleep_until(uint64_t ticket) const;

    const Device& device_;
    std::chrono::microseconds spin_time_;
    VkSemaphore semaphore_ = VK_NULL_HANDLE;
    uint64_t submitted_ = 0;
    uint64_t finished_ = 0;
    std::string loss_;  // its cause
};

}  // namespace grilly::vulkan
