// Whether an operation runs on the host or in a shader.
#pragma once

#include <span>
#include <string>

#include "storage/storage.h"

namespace grilly {

// NumPy does this many additions in about the time that recording one launch takes.
inline constexpr int64_t tiny_elements = 4096;

// About what can be transferred in the time of a small elementwise launch, and in that of a
// primitive, whose Python runs whenever a shape is new.
inline constexpr int64_t plain_launch_bytes = int64_t{16} << 10;
inline constexpr int64_t primitive_launch_bytes = int64_t{128} << 10;

struct Work {
    const std::string& name;
    int64_t elements;  // roughly, the operations that NumPy would do
    std::span<const View* const> reads;
    const View* write = nullptr;
    int64_t cost = 1;  // of one element, in additions
    int64_t launch_bytes = primitive_launch_bytes;
};

// A write on the host makes the whole device side stale, which is dear for a large storage.
inline bool is_cheap_to_write_on_host(const Storage& storage) {
    return storage.host_valid(storage.all_bytes()) &&
           (!storage.device_valid || storage.size_bytes <= round_trip_bytes);
}

// Counts the operation if the answer is yes, and reports it if it is a fallback.
bool runs_on_host(Context& context, const Work& work);
// The same for the first rule alone: tiny work on data that the host has, or should have.
bool runs_tiny_on_host(Context& context, const Work& work);
bool allows_tiny_host_work(const Context& context);

// `given`, or if that is None the arrays' sizes. Raises ValueError for work that would never end.
int64_t count_steps(const std::string& name, py::handle given, std::span<const View* const> reads);

// Notes the use of one element. Once a loop has spent on launches and round trips what moving
// the whole storage would cost, the storage moves to the host.
void note_element_access(const StoragePointer& storage);

// Notes work that a device could not finish without a wait, wherever it runs.
inline void note_data_dependent_shape(const Context& context) {
    if (!context.is_cpu()) {
        engine().habits.note_data_dependent_shape();
    }
}

// Sets `context` to the view's, or raises ValueError if it is another.
void join_context(Context*& context, const View& view, const std::string& operation);

}  // namespace grilly
