#include "vulkan/timeline.h"

#include <algorithm>

#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

// Sleeps are this short so that Ctrl-C is seen promptly.
constexpr uint64_t sleep_nanoseconds = 50'000'000;

// Waking takes 40 to 130 microseconds (H200, driver 580), which is about a hundredth of a wait that
// outlasts the spinning. A software driver needs the core, and an integrated GPU its power.
std::chrono::microseconds spin_time_of(const Adapter& adapter) {
    if (adapter.kind == "software") {
        return {};
    }
    return std::chrono::microseconds(adapter.kind == "integrated" ? 200 : 10'000);
}

}  // namespace

Timeline::Timeline(const Device& device)
    : device_(device), spin_time_(spin_time_of(device.adapter)) {
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                     .pNext = &type};
    check(device.api.CreateSemaphore(device.handle, &info, nullptr, &semaphore_),
          "vkCreateSemaphore");
}

void Timeline::submit(VkCommandBuffer commands, uint64_t ticket) {
    const VkTimelineSemaphoreSubmitInfo signal{
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .signalSemaphoreValueCount = 1,
        .pSignalSemaphoreValues = &ticket};
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &signal,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands,
                            .signalSemaphoreCount = 1,
                            .pSignalSemaphores = &semaphore_};
    guard(device_.api.QueueSubmit(device_.queue, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
    submitted_ = ticket;
}

uint64_t Timeline::poll() {
    uint64_t value = 0;
    guard(device_.api.GetSemaphoreCounterValue(device_.handle, semaphore_, &value),
          "vkGetSemaphoreCounterValue");
    // After a reset, a driver may release waiters by giving the counter its greatest value.
    if (value > submitted_) {
        lose("the driver signalled work that was never submitted");
    }
    return finished_ = std::max(finished_, value);
}

Timeline::Outcome Timeline::spin_until(uint64_t ticket, const Arrival& has_arrived) const {
    const auto deadline = std::chrono::steady_clock::now() + spin_time_;
    while (std::chrono::steady_clock::now() < deadline) {
        if (has_arrived && has_arrived()) {
            return {.arrived = true};
        }
        uint64_t value = 0;
        const VkResult result =
            device_.api.GetSemaphoreCounterValue(device_.handle, semaphore_, &value);
        if (result < VK_SUCCESS || value >= ticket) {
            return {.result = result, .call = "vkGetSemaphoreCounterValue"};
        }
    }
    return sleep_until(ticket);
}

Timeline::Outcome Timeline::sleep_until(uint64_t ticket) const {
    const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = &semaphore_,
                                   .pValues = &ticket};
    return {.result = device_.api.WaitSemaphores(device_.handle, &info, sleep_nanoseconds),
            .call = "vkWaitSemaphores"};
}

void Timeline::wait(uint64_t ticket, BlockingRunner run_blocking, const Arrival& has_arrived) {
    Outcome outcome;
    for (bool first = true; !outcome.arrived && finished_ < ticket && poll() < ticket;
         first = false) {
        run_blocking(
            [&] { outcome = first ? spin_until(ticket, has_arrived) : sleep_until(ticket); });
        guard(outcome.result, outcome.call);
    }
}

void Timeline::guard(VkResult result, const char* call) {
    if (result < VK_SUCCESS && !is_out_of_memory(result)) {
        lose(std::string(call) + " failed with " + describe(result));
    }
    check(result, call);
}

void Timeline::lose(const std::string& cause) {
    if (!is_lost()) {
        loss_ = cause;
    }
    check_not_lost();
}

void Timeline::check_not_lost() const {
    if (is_lost()) {
        throw Error(device_.adapter.name + " is lost: " + loss_ +
                    ". Arrays that are valid on the host can still be read, saved and moved to "
                    "another device; a new process can use this one again");
    }
}

}  // namespace grilly::vulkan
