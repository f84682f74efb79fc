#include "vulkan/workers.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#ifdef _WIN32
#include <process.h>
#include <windows.h>
#else
#include <pthread.h>
#endif
#ifdef __linux__
#include <sched.h>
#endif

namespace grilly::vulkan {
namespace {

// A driver's compiler can take hundreds of megabytes for one kernel.
constexpr size_t most_workers = 16;
// Compilers recurse over expressions. A std::thread has 512 KiB on macOS, which glslang overflows
// with a sum of a thousand terms.
constexpr unsigned stack_bytes = 8U << 20;

// Calls `owner->work()` on a thread that nobody joins. False if the system has no thread to spare.
template <typename Owner>
bool start_thread(Owner* owner) {
#ifdef _WIN32
    const auto run = [](void* given) -> unsigned {
        static_cast<Owner*>(given)->work();
        return 0;
    };
    const uintptr_t thread = _beginthreadex(nullptr, stack_bytes, run, owner,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
    if (thread != 0) {
        CloseHandle(reinterpret_cast<HANDLE>(thread));
    }
    return thread != 0;
#else
    const auto run = [](void* given) -> void* {
        static_cast<Owner*>(given)->work();
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread{};
    const bool started = pthread_create(&thread, &attributes, run, owner) == 0;
    pthread_attr_destroy(&attributes);
    return started;
#endif
}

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
        if (tasks_.size() >= idle_ && started_ < wanted_ && start_thread(this)) {
            ++started_;
            ++idle_;
        }
        if (started_ == 0) {
            lock.unlock();
            return task();
        }
        tasks_.push_back(std::move(task));
        added_.notify_one();
    }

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

  private:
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
