#include "storage/thread_lock.h"

#include <chrono>
#include <exception>

namespace grilly {

void without_gil(const std::function<void()>& call) {
    std::exception_ptr failure;
    PyThreadState* state = PyEval_SaveThread();
    try {
        call();
    } catch (...) {
        failure = std::current_exception();
    }
    PyEval_RestoreThread(state);
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void ThreadLock::wait(unsigned long thread) {
    constexpr std::chrono::milliseconds time_between_signal_checks{50};
    // Only the main thread sees signals. At exit, any other must never wake again.
    if (thread != main_thread) {
        const std::future<void> turn =
            waiters_.emplace_back(Waiter{.thread = thread}).turn.get_future();
        without_gil([&] { turn.wait(); });
        return;
    }
    // It leaves the queue while handlers run, since they may use arrays, and so it joins in front.
    while (!try_acquire(thread)) {
        const std::future<void> turn =
            waiters_.emplace_front(Waiter{.thread = thread}).turn.get_future();
        without_gil([&] { turn.wait_for(time_between_signal_checks); });
        if (depth_ > 0 && owner_ == thread) {
            return;
        }
        waiters_.pop_front();
        if (PyErr_CheckSignals() < 0) {
            throw py::error_already_set();
        }
    }
}

// A thread that needed the GIL to take the lock could starve, so it is given the lock.
void ThreadLock::hand_over() {
    owner_ = waiters_.front().thread;
    depth_ = 1;
    waiters_.front().turn.set_value();
    waiters_.pop_front();
}

}  // namespace grilly
