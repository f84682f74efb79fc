// Whether an operation runs on the host or in a shader.
#pragma once

#include <span>
#include <string>

#include "array/storage.h"

namespace grilly {

struct Work {
    const std::string& name;
    int64_t elements;  // roughly, the operations that NumPy would do
    std::span<const View* const> reads;
    const View* write = nullptr;
    bool needs_float64 = false;  // apart from the dtypes of the arrays
};

// Counts the operation if the answer is yes, and reports it if it is a fallback.
bool runs_on_host(Context& context, const Work& work);

// Notes the use of a single element. Once a loop has spent on round trips what moving the whole
// storage would cost, the storage moves to the host.
void note_scalar_access(const StoragePointer& storage);

// Sets `context` to the view's, or raises ValueError if it is another.
void join_context(Context*& context, const View& view, const std::string& operation);

}  // namespace grilly
