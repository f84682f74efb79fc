// What the whole process shares: options, counters, the way back to Python, and the lock.
#pragma once

#include <functional>
#include <memory>

#include "storage/habits.h"
#include "storage/thread_lock.h"

namespace grilly {

struct Options {
    bool strict = false;
    bool fusion = true;
    bool debug = false;
    bool double_by_default = true;  // the default floating dtype is float64 rather than float32
    // For each device, besides those of recordings. On lavapipe one takes about a megabyte.
    int64_t most_idle_pipelines = 1024;
    // Up to here an elementwise kernel is bound by latency, and gains nothing from vector access.
    int64_t most_plain_elements = int64_t{1} << 16;
    int64_t kernels_on_trial = 48;  // see graph/novelty.h; zero compiles every structure
};

struct Counters {
    uint64_t uploads = 0;
    uint64_t downloads = 0;
    uint64_t uploaded_bytes = 0;
    uint64_t downloaded_bytes = 0;
    uint64_t evictions = 0;
    uint64_t host_ops = 0;
    uint64_t planned_calls = 0;
};

// Python objects that the native layer calls. grilly/array/_ndarray/_hooks.py supplies them.
struct Hooks {
    py::object asarray;                // (object, dtype=, device=) -> array
    py::object advanced_getitem;       // (array, key) -> array
    py::object advanced_setitem;       // (array, key, value)
    py::object run_on_host;            // (loop, out, *operands)
    py::object report_export_traffic;  // (bytes per transfer)
    py::object refuse_read;            // ([the user's file and line]); raises
    py::object package_folders;        // a tuple of the prefixes of our own files
    py::object late_error;             // (error or None, origin, index, extent) -> exception
    py::object error_state;            // the context variable behind numpy.errstate
    py::object noting_error_state;     // its value that notes errors for an ErrorScope
    py::object asks_for_traps;         // () -> whether that state wants to hear of errors
    py::object trap_operator;          // (operation name, *operands) -> array
    py::object signal_errors;       // (flags, what was called, keywords) -> whether to pass them on
    py::object other_operator;      // (operation name, left, right, in place) -> result
    py::object assigned;            // (array, dtype) -> what an assignment of it writes
    py::object device_type;         // grilly.Device
    py::object elementwise_kernel;  // Kernel
    py::object small_writes_kernel;  // (device, item bytes) -> a Kernel that is kept
    py::object find_rates;           // (device, units to probe); see launch/rate_finder.h
    py::object operations;           // dict of name -> Operation
    py::object ufuncs;               // dict of NumPy's ufunc -> ours
};

struct Engine {
    Options options;
    Counters counters;
    Hooks hooks;
    py::object transfer_watcher;  // (is upload, bytes), if anybody wants to know
    Habits habits;
    bool vulkan_started = false;
    bool inherited_vulkan = false;  // this process is a fork of one that had started Vulkan
    ThreadLock* lock = new ThreadLock;

    Engine();

    void count_upload(size_t size_bytes);
    void count_download(size_t size_bytes);
    // Raises RuntimeError where Vulkan cannot be called.
    void check_not_forked() const;
    void after_fork_in_child();
};

// Never destroyed: arrays may be freed after static destructors have run.
inline Engine& engine() {
    static auto* const instance = new Engine;
    return *instance;
}

// Held by every call into the array layer. The GIL alone is not enough, as waits and calls back
// into Python let other threads run. Freeing an array needs only the GIL, so code that holds this
// lock keeps a strong reference to each storage that it uses across such a call.
class EngineLock {
  public:
    EngineLock() : lock_(engine().lock) { lock_->acquire(); }
    ~EngineLock() { lock_->release(); }
    EngineLock(const EngineLock&) = delete;
    EngineLock& operator=(const EngineLock&) = delete;

  private:
    ThreadLock* lock_;
};

// Whether `numpy.errstate` asks for more than a warning of some floating-point error.
bool traps_errors();

// The file and line of the nearest frame outside the packages, or None.
py::object find_users_line();

// Runs `call` without the GIL, then raises any pending KeyboardInterrupt.
void run_blocking(const std::function<void()>& call);

}  // namespace grilly
