// A recursive lock for threads that hold the GIL, which guards its fields. Taking it thus needs no
// atomic operation, of which two would be an eighth of the time of adding scalars.
#pragma once

#include <functional>
#include <future>
#include <list>

#include "storage/python_api.h"

namespace grilly {

class ThreadLock {
  public:
    // Raises KeyboardInterrupt if Ctrl-C comes while another thread has it.
    void acquire() {
        if (const unsigned long thread = PyThread_get_thread_ident(); !try_acquire(thread)) {
            wait(thread);
        }
    }
    void release() {
        if (--depth_ == 0 && !waiters_.empty()) {
            hand_over();
        }
    }

    unsigned long main_thread = 0;

  private:
    struct Waiter {
        unsigned long thread;
        std::promise<void> turn;
    };

    bool try_acquire(unsigned long thread) {
        if (depth_ > 0 && owner_ != thread) {
            return false;
        }
        owner_ = thread;
        ++depth_;
        return true;
    }
    void wait(unsigned long thread);
    void hand_over();

    unsigned long owner_ = 0;
    int64_t depth_ = 0;
    std::list<Waiter> waiters_;
};

// The GIL is retaken outside any destructor: at exit that call ends a daemon thread by unwinding.
void without_gil(const std::function<void()>& call);

}  // namespace grilly
