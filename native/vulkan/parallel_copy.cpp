#include "vulkan/parallel_copy.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <system_error>
#include <thread>

namespace grilly::vulkan {
namespace {

constexpr size_t most_copying_threads = 8;
// A shorter copy is over before a sleeping thread has woken.
constexpr size_t smallest_shared_bytes = size_t{2} << 20;
// A huge page. Threads that touch a new one together each clear a page, and only one is kept.
constexpr size_t largest_slice_bytes = size_t{2} << 20;
// The next piece of a transfer comes sooner than this, and finds the threads awake.
constexpr std::chrono::microseconds lingering_time{200};

class Copiers {
  public:
    Copiers() {
        const size_t wanted =
            std::min<size_t>(std::thread::hardware_concurrency(), most_copying_threads);
        try {
            for (; count_ < wanted; ++count_) {
                std::thread([this] { serve(); }).detach();
            }
        } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer will do
        }
    }

    // The caller takes slices too, so a thread that is slow to wake holds nothing up.
    void copy(std::span<const std::byte> source, std::byte* target) {
        const std::scoped_lock one_caller(turn_);
        {
            const std::scoped_lock lock(mutex_);
            source_ = source;
            target_ = target;
            slice_bytes_ = std::min(std::bit_floor(source.size() / count_), largest_slice_bytes);
            unfinished_bytes_ = source.size();
            ++started_;
        }
        has_work_.notify_all();
        copy_slices();
        while (unfinished_bytes_ > 0) {
            std::this_thread::yield();
        }
    }

  private:
    void copy_slices() {
        std::unique_lock lock(mutex_);
        while (!source_.empty()) {
            const size_t to_boundary =
                slice_bytes_ - (reinterpret_cast<uintptr_t>(target_) % slice_bytes_);
            const std::span slice = source_.first(std::min(to_boundary, source_.size()));
            std::byte* const target = target_;
            source_ = source_.subspan(slice.size());
            target_ += slice.size();
            lock.unlock();
            std::memcpy(target, slice.data(), slice.size());
            unfinished_bytes_ -= slice.size();
            lock.lock();
        }
    }

    [[noreturn]] void serve() {
        using Clock = std::chrono::steady_clock;
        while (true) {
            const uint64_t seen = started_;
            copy_slices();
            const Clock::time_point bedtime = Clock::now() + lingering_time;
            while (started_ == seen && Clock::now() < bedtime) {
                std::this_thread::yield();
            }
            std::unique_lock lock(mutex_);
            has_work_.wait(lock, [&] { return started_ != seen; });
        }
    }

    size_t count_ = 1;  // with the caller
    std::mutex turn_;
    std::condition_variable has_work_;
    std::atomic<uint64_t> started_ = 0;
    std::atomic<size_t> unfinished_bytes_ = 0;

    std::mutex mutex_;  // for what follows: the part of the copy that no thread has taken
    std::span<const std::byte> source_;
    std::byte* target_ = nullptr;
    size_t slice_bytes_ = 0;
};

}  // namespace

void parallel_copy(std::span<const std::byte> source, std::byte* target) {
    if (source.size() < smallest_shared_bytes) {
        // GCC compiles `std::ranges::copy` of a span of bytes to a loop, five times slower.
        std::copy_n(source.data(), source.size(), target);
        return;
    }
    // Never destroyed, since its threads never end.
    static auto* const copiers = new Copiers;
    copiers->copy(source, target);
}

}  // namespace grilly::vulkan
