#include "graph/selection.h"

#include "graph/equality.h"
#include "graph/fusion.h"
#include "host/tiny.h"
#include "launch/recording.h"
#include "plans/listener.h"

namespace grilly {
namespace {

// Enough for the named intermediates of a long formula.
constexpr size_t most_selections = 16;
// Of the stored arrays that only selections need, or a share of the memory limit if that is less.
// What pending values keep alive is bounded where they are made.
constexpr int64_t most_selected_bytes = int64_t{32} << 20;
constexpr int64_t selected_share_of_limit = 16;

// Oldest first. Never destroyed: arrays may be freed after static destructors have run.
Vector<Selection*>& open_selections() {
    static auto* const all = new Vector<Selection*>;
    return *all;
}

int64_t bytes_kept_by(const Selection& selection) {
    const View& own = selection.array.view;
    const StoragePointer source = without_copies(own).storage;
    return !source->pending && (source == own.storage || source->arrays == 0) ? source->size_bytes
                                                                              : 0;
}

bool are_selections_over_limit() {
    int64_t kept_bytes = 0;
    int64_t allowed_bytes = most_selected_bytes;
    // By position, since another thread may drop one whenever Python runs.
    for (size_t at = 0; at < open_selections().size(); ++at) {
        const Selection& selection = *open_selections()[at];
        const uint64_t limit_bytes = selection.array.view.storage->context.allocator().limit_bytes;
        allowed_bytes =
            std::min(allowed_bytes, static_cast<int64_t>(limit_bytes / selected_share_of_limit));
        kept_bytes += bytes_kept_by(selection);
    }
    return open_selections().size() >= most_selections || kept_bytes > allowed_bytes;
}

// Returns whether there was one. Another thread's error is left for that thread's next use of it.
bool resolve_oldest(const Context* context) {
    const auto found = std::ranges::find_if(open_selections(), [&](const Selection* selection) {
        const Storage& storage = *selection->array.view.storage;
        return (context == nullptr || context == &storage.context) &&
               belongs_with_current_recording(storage);
    });
    if (found == open_selections().end()) {
        return false;
    }
    const bool is_ours = (*found)->thread == std::this_thread::get_id();
    const auto array = py::reinterpret_borrow<py::object>(&(*found)->array.base);
    try {
        resolve_selection(peek_at(array.ptr()));
    } catch (const py::error_already_set& error) {
        if (is_ours || !error.matches(PyExc_Exception)) {
            throw;
        }
    }
    return true;
}

// Only a stored mask's count is remembered, so one that is likely to be used again is stored.
py::object mask_to_count(const std::shared_ptr<MaskCopy>& mask) {
    if (const View source = without_copies(mask->view()); source.storage->arrays > 0) {
        materialize(source.storage);
        return new_array(source);
    }
    if (mask.use_count() > 1) {
        materialize(mask->view().storage);
    }
    return mask->array;
}

View selected_elements(const Selection& selection) {
    const py::object mask = mask_to_count(selection.mask);
    const py::object values = new_array(without_copies(selection.array.view));
    py::object result;
    if (selection.axis == 0) {
        result = select_small(peek_at(values.ptr()).view, peek_at(mask.ptr()).view);
    }
    if (!result) {
        py::tuple key(selection.axis + 1);
        for (size_t axis = 0; axis < selection.axis; ++axis) {
            key[axis] = owned(PySlice_New(nullptr, nullptr, nullptr));
        }
        key[selection.axis] = mask;
        result = engine().hooks.advanced_getitem(values, key);
    }
    return expect_array(result).view;
}

}  // namespace

MaskCopy::MaskCopy(const View& mask)
    : array(new_array(pending_copy(mask, mask.dtype))),
      origin(Recording::current() != nullptr ? find_users_line() : py::none()) {}

Selection::Selection(ArrayObject& array, std::shared_ptr<MaskCopy> mask, size_t axis, int depth)
    : array(array), mask(std::move(mask)), axis(axis), depth(depth) {
    open_selections().push_back(this);
}

Selection::~Selection() { std::erase(open_selections(), this); }

View pending_copy(View view, DType dtype) {
    const Dims shape = view.layout.shape;
    view.layout = view.layout.broadcast_to(shape).value_or(Layout{});
    Context& context = view.storage->context;
    return defer(context, copy_loop(dtype), shape, {Operand::of(std::move(view))});
}

size_t resolved_rank(const ArrayObject& array) {
    const size_t rank = array.view.layout.shape.size();
    return array.selection == nullptr
               ? rank
               : rank + 1 - array.selection->mask->view().layout.shape.size();
}

bool belongs_with_current_recording(const Storage& storage) {
    const Recording* recording = Recording::current();
    return recording != nullptr ? recording->made(storage)
                                : !storage.workspace || !storage.workspace->open;
}

py::object new_selection(View values, std::shared_ptr<MaskCopy> mask, size_t axis, int depth) {
    py::object result = new_array(std::move(values));
    ArrayObject& array = peek_at(result.ptr());
    array.selection = new Selection(array, std::move(mask), axis, depth);
    return result;
}

void resolve_selection(ArrayObject& array) {
    const EngineLock lock;
    // Another thread may have come first.
    if (array.selection == nullptr) {
        return;
    }
    // If it fails, only a use of this array raises the error again.
    std::erase(open_selections(), array.selection);
    // The selection was made before whatever listens or records now, unless that made it.
    const Listener::Scope muted(nullptr);
    std::optional<Recording::Hidden> hidden;
    if (!belongs_with_current_recording(*array.view.storage)) {
        hidden.emplace();
    } else if (Recording::current() != nullptr) {
        engine().hooks.refuse_read(array.selection->mask->origin);
    }
    View elements = selected_elements(*array.selection);
    array.selection->mask->is_counted = true;
    const std::unique_ptr<Selection> finished(std::exchange(array.selection, nullptr));
    rebind(array, std::move(elements));
}

void limit_selections() {
    // A recording cannot wait, and its selections end with it.
    while (Recording::current() == nullptr && are_selections_over_limit() &&
           resolve_oldest(nullptr)) {
    }
}

void resolve_selections(const Context* context) {
    while (resolve_oldest(context)) {
    }
}

}  // namespace grilly
