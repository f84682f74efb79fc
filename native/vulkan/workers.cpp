#include "vulkan/workers.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace grilly::vulkan {
namespace {

// A driver's compiler can take hundreds of megabytes for one kernel.
constexpr size_t most_workers = 16;

size_t count_usable_cores() {
#ifdef __linux__
    if (cpu_set_t cores; sched_getaffinity(0, sizeof(cores), &cores) == 0) {
        return CPU_COUNT(&cores);
    }
#endif
    return std::thread::hardware_concurrency();
}

class Workers {
  public:
    void add(std::packaged_task<void()> task) {
        std::unique_lock lock(mutex_);
        if (tasks_.size() >= idle_ && started_ < wanted_) {
            try {
                std::thread([this] { work(); }).detach();
                ++started_;
                ++idle_;
            } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer will do
            }
        }
        if (started_ == 0) {
            lock.unlock();
            return task();
        }
        tasks_.push_back(std::move(task));
        added_.notify_one();
    }

  private:
    [[noreturn]] void work() {
        std::unique_lock lock(mutex_);
        while (true) {
            added_.wait(lock, [&] { return !tasks_.empty(); });
            std::packaged_task<void()> task = std::move(tasks_.front());
            tasks_.pop_front();
            --idle_;
            lock.unlock();
            task();
            lock.lock();
            ++idle_;
        }
    }

    std::mutex mutex_;
    std::condition_variable added_;
    std::deque<std::packaged_task<void()>> tasks_;
    size_t wanted_ = std::clamp<size_t>(count_usable_cores(), 2, most_workers);
    size_t started_ = 0;
    size_t idle_ = 0;
};

}  // namespace

std::shared_future<void> run_on_worker(std::function<void()> task) {
    // Never destroyed, since its threads outlive static destructors.
    static auto* const workers = new Workers;
    std::packaged_task<void()> packaged(std::move(task));
    std::shared_future<void> done = packaged.get_future();
    workers->add(std::move(packaged));
    return done;
}

}  // namespace grilly::vulkan
