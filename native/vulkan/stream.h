// A device's one command stream: records commands into batches and submits them in order.
//
// A call that adds a command throws only before it has done so. A batch that the driver refuses for
// want of memory is kept, and offered again. If one is lost, arrays count on results that will
// never come, so every later call throws.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>

#include "vulkan/parameter_pages.h"
#include "vulkan/sequence.h"
#include "vulkan/timer.h"

namespace grilly::vulkan {

// Runs a call that may block for a moment. The embedder releases its locks meanwhile, and may
// throw afterwards to abandon the wait.
using BlockingRunner = void (*)(const std::function<void()>& call);

class Stream {
  public:
    Stream(const Device& device, BlockingRunner run_blocking);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;

    // If the parameters exceed the push constants, the kernel is given their address instead.
    void dispatch(const PipelinePointer& pipeline, std::span<const std::byte> parameters,
                  uint64_t workgroups, std::span<const Access> accesses);
    // Embeds a few bytes, a multiple of four, in the batch.
    void write(const Region& target, std::span<const std::byte> bytes);
    // Returns the ticket of the batch that holds the copy.
    uint64_t copy(const std::string& name, const Region& source, const Region& target,
                  uint64_t size_bytes);

    void submit();
    // Submits what `record` adds in as few batches as a watchdog allows, and never a part alone.
    void submit_together(const std::function<void()>& record);
    // What `record` adds, encoded once. Null if that is too much for one batch.
    std::shared_ptr<const Sequence> encode(const std::function<void(Sequence&)>& record);
    // Submits it. The timer sees nothing of its commands.
    void run(const std::shared_ptr<const Sequence>& sequence);
    // Blocks until that batch has finished and what it wrote is visible to the host.
    void wait(uint64_t ticket);
    void wait_idle();
    // As `wait_idle`, but for a lost stream it waits until the driver has given up on the rest.
    void drain();

    // That of the batch which holds the latest command.
    [[nodiscard]] uint64_t latest_ticket() const {
        const bool all_submitted = encoder_.buffer == VK_NULL_HANDLE && unsent_ == VK_NULL_HANDLE;
        return submitted_ticket_ + (all_submitted ? 0 : 1);
    }
    // Does not ask the driver, so it may lag by as many batches as can be queued.
    [[nodiscard]] bool is_known_to_have_finished(uint64_t ticket) const {
        return ticket <= finished_ticket_;
    }
    [[nodiscard]] bool is_lost() const { return !loss_.empty(); }

    uint64_t dispatches = 0;
    uint64_t submissions = 0;
    uint64_t barriers = 0;
    // While there is one, commands run one at a time. Change it only when the stream is idle.
    std::unique_ptr<Timer> timer;

  private:
    struct Batch {
        explicit Batch(const Device& device) : commands(device, VK_COMMAND_BUFFER_LEVEL_PRIMARY) {}

        Commands commands;
        std::vector<std::shared_ptr<const Sequence>> sequences;  // that it runs
    };
    struct Outcome {
        VkResult result;
        const char* call;
    };

    // Returns their address on the device.
    uint64_t add_to_page(std::span<const std::byte> parameters);
    void begin_command(const std::string& name, std::span<const Access> accesses,
                       uint64_t copied_bytes = 0);
    void end_command();
    void submit_if_due(bool long_running);
    void open_next_buffer();
    // Does that while the host would only wait, which shortens the next round trip.
    void open_ahead();
    void begin_batch();  // unless one is being recorded
    Batch& next_batch() { return batches_[(submitted_ticket_ + 1) % batches_.size()]; }
    uint64_t finished_ticket();
    [[nodiscard]] Outcome block_until(uint64_t ticket, bool spin) const;
    // As `check`, but a failure other than a lack of memory loses the stream.
    void guard(VkResult result, const char* call);
    // Throws, as every later call will.
    void lose(const std::string& cause);
    void check_not_lost() const;

    const Device& device_;
    BlockingRunner run_blocking_;
    VkSemaphore timeline_ = VK_NULL_HANDLE;
    // Batch n signals n on the timeline and records into slot n modulo the count. Waiting for a
    // free slot keeps the host from running arbitrarily far ahead.
    std::deque<Batch> batches_;
    // Only the stream destroys one, so that dropping a recording never calls the driver.
    std::vector<std::shared_ptr<const Sequence>> sequences_;
    uint64_t submitted_ticket_ = 0;
    uint64_t finished_ticket_ = 0;
    std::chrono::steady_clock::time_point last_submission_;
    uint64_t full_bytes_;
    std::string loss_;  // its cause

    VkCommandBuffer opened_ = VK_NULL_HANDLE;  // begun, but not yet needed
    Encoder encoder_;
    ParameterPages pages_;
    VkCommandBuffer unsent_ = VK_NULL_HANDLE;  // ended, but not yet accepted by the queue
    uint64_t recorded_bytes_ = 0;
    bool page_is_new_ = false;  // so the next command waits for its copy
    bool holding_back_ = false;
};

}  // namespace grilly::vulkan
