// Notes which storages other threads use meanwhile, since an observer hears only its own.
#pragma once

#include <cstdint>
#include <set>
#include <thread>
#include <vector>

namespace grilly {

// Needs only the GIL.
class OtherThreads {
  public:
    static bool is_any_watching() { return !watching_.empty(); }
    static void note_use(uint64_t serial) {
        for (OtherThreads* watch : watching_) {
            if (watch->own_ != std::this_thread::get_id()) {
                watch->used_.insert(serial);
            }
        }
    }

    OtherThreads() { watching_.push_back(this); }
    ~OtherThreads() { std::erase(watching_, this); }
    OtherThreads(const OtherThreads&) = delete;
    OtherThreads& operator=(const OtherThreads&) = delete;

    [[nodiscard]] const std::set<uint64_t>& used() const { return used_; }

  private:
    static inline std::vector<OtherThreads*> watching_;

    std::thread::id own_ = std::this_thread::get_id();
    std::set<uint64_t> used_;
};

}  // namespace grilly
