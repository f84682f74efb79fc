// Times a stream's commands on the device, and its waits on the host.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "vulkan/device.h"

namespace grilly::vulkan {

class Timer {
  public:
    struct Interval {
        std::string name;
        uint64_t bytes = 0;
        double start_seconds = 0;  // since the timer was made
        double seconds = 0;
    };

    explicit Timer(const Device& device);
    // The commands that it has timed must have finished.
    ~Timer();
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;

    // These stand on either side of a command.
    void start(VkCommandBuffer commands, const std::string& name, uint64_t bytes);
    void stop(VkCommandBuffer commands);
    void note_submission();
    // It ends now.
    void note_wait(double start_seconds);
    // One that the host made alone, in mapped memory. It ends now.
    void note_transfer(const std::string& name, uint64_t bytes, double start_seconds);
    [[nodiscard]] double host_seconds() const;

    // The device's clock is set against the host's at the first submission, so its intervals
    // start early by that submission's latency.
    [[nodiscard]] std::vector<Interval> read_commands() const;

    std::vector<Interval> waits;

  private:
    static constexpr uint32_t commands_per_pool = 1024;

    const Device& device_;
    std::chrono::steady_clock::time_point made_ = std::chrono::steady_clock::now();
    double first_submission_seconds_ = -1;
    std::vector<VkQueryPool> pools_;
    std::vector<Interval> commands_;
    std::vector<Interval> transfers_;
};

}  // namespace grilly::vulkan
