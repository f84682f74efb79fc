// Floating-point errors of the host's elementwise work, on their way to the call that a user made.
//
// Steps only note them, so a plan needs to know nothing of this. Each operator, assignment and
// function has a scope, at whose end Python decides whether they are the user's to hear of.
#pragma once

#include <cfenv>
#include <utility>

#include "storage/engine.h"

namespace grilly {

class ErrorScope {
  public:
    // `flags` are NumPy's.
    static void note(int flags) { raised_ |= flags; }

    // Notes what the processor flags during `work`. Underflow is heard of only through traps.
    template <typename Work>
    static void watch(Work work) {
        take_flags();
        work();
        if (const int flags = take_flags(); flags != 0) {
            note(((flags & FE_DIVBYZERO) != 0 ? NPY_FPE_DIVIDEBYZERO : 0) |
                 ((flags & FE_OVERFLOW) != 0 ? NPY_FPE_OVERFLOW : 0) |
                 ((flags & FE_INVALID) != 0 ? NPY_FPE_INVALID : 0));
        }
    }

    // As `watch`, for work that may be done twice. Reading the flags costs more than a few
    // additions, and they are nearly always clear.
    template <typename Work>
    static void watch_repeatable(Work work) {
        work();
        if (take_flags() != 0) [[unlikely]] {
            watch(work);
        }
    }

    // Whether `work` makes the processor flag an error.
    template <typename Work>
    static bool flags_error(Work work) {
        take_flags();
        work();
        return take_flags() != 0;
    }

    ErrorScope() : own_(raised_), outer_(std::exchange(own_, 0)) {}
    ~ErrorScope() { own_ = outer_; }
    ErrorScope(const ErrorScope&) = delete;
    ErrorScope& operator=(const ErrorScope&) = delete;

    // `called` is a function or the name of an operation, and `keywords` a tuple or null.
    template <typename Called>
    void signal(const Called& called, py::handle keywords = {}) {
        if (own_ != 0) {
            ask_python(py::make_tuple(own_, called, keywords ? keywords : py::handle(Py_None)));
        }
    }

  private:
    static int take_flags() {
        const int flags = std::fetestexcept(FE_DIVBYZERO | FE_OVERFLOW | FE_INVALID);
        if (flags != 0) {
            std::feclearexcept(flags);
        }
        return flags;
    }

    void ask_python(const py::tuple& arguments) {
        const std::span items(PySequence_Fast_ITEMS(arguments.ptr()), arguments.size());
        if (call_python(engine().hooks.signal_errors, items).cast<bool>()) {
            outer_ |= own_;
        }
    }

    static inline thread_local int raised_ = 0;
    int& own_;
    int outer_;
};

// Only the call that a step belongs to knows whether its floating-point errors are the user's.
class NotingErrors {
  public:
    NotingErrors()
        : token_(owned(PyContextVar_Set(engine().hooks.error_state.ptr(),
                                        engine().hooks.noting_error_state.ptr()))) {}
    ~NotingErrors() { PyContextVar_Reset(engine().hooks.error_state.ptr(), token_.ptr()); }
    NotingErrors(const NotingErrors&) = delete;
    NotingErrors& operator=(const NotingErrors&) = delete;

  private:
    py::object token_;
};

}  // namespace grilly
