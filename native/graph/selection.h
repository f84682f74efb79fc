// `x[mask]` on a device, before anything has waited to learn its length.
//
// Such an array is a *selection*. Its view is a pending copy of all of `x`, and beside that it
// holds one of the mask, so later writes to either are harmless. Elementwise operations work on the
// whole copy, and an assignment through an equal mask is a `where`. Any other use *resolves* it:
// the view is replaced by the selected elements, which waits for their number.
#pragma once

#include <thread>

#include "storage/array_object.h"

namespace grilly {

// An array, and a mask that has the shape of one or more of its axes from `axis` on.
struct Masked {
    View values;
    View mask;
    size_t axis = 0;

    [[nodiscard]] size_t axes_after() const {
        return values.layout.shape.size() - axis - mask.layout.shape.size();
    }
};

// Selections that have met in an operation share one.
struct MaskCopy {
    explicit MaskCopy(const View& mask);

    [[nodiscard]] const View& view() const { return peek_at(array.ptr()).view; }

    py::object array;
    py::object origin;        // in a recording, the user's line
    bool is_counted = false;  // for one of them, so the others have no wait left to save
};

struct Selection {
    Selection(ArrayObject& array, std::shared_ptr<MaskCopy> mask, size_t axis, int depth);
    ~Selection();
    Selection(const Selection&) = delete;
    Selection& operator=(const Selection&) = delete;

    [[nodiscard]] Masked masked() const {
        return {.values = array.view, .mask = mask->view(), .axis = axis};
    }

    ArrayObject& array;  // which owns this
    std::shared_ptr<MaskCopy> mask;
    size_t axis;
    int depth;  // the longest chain of operations behind it
    std::thread::id thread = std::this_thread::get_id();
};

inline bool is_selection(py::handle object) {
    return Py_TYPE(object.ptr()) == array_type &&
           reinterpret_cast<ArrayObject*>(object.ptr())->selection != nullptr;
}

// A copy in C order that later writes to `view` leave alone. Its memory must not be shared.
View pending_copy(View view, DType dtype);

// The number of axes that the array has, or will have once it is resolved.
size_t resolved_rank(const ArrayObject& array);

// Whether this thread's recording made it, or else none that is under way.
bool belongs_with_current_recording(const Storage& storage);

// `values` is a new array, of the shape of what was masked.
py::object new_selection(View values, std::shared_ptr<MaskCopy> mask, size_t axis, int depth);
// Resolves the oldest selections while they are too many, or hold too much memory.
void limit_selections();
// Those of one device, or with null of all.
void resolve_selections(const Context* context);

}  // namespace grilly
