#include "graph/writes.h"

#include "graph/boxes.h"
#include "graph/costs.h"
#include "graph/edits.h"
#include "graph/fusion.h"
#include "launch/recording.h"
#include "storage/array_object.h"

namespace grilly {
namespace {

// A write that waits may need new memory, so a storage above this share of the limit never does.
constexpr int64_t waiting_share_of_limit = 16;
// A piece is small up to this share of its array.
constexpr int64_t small_share = 16;
// A last axis up to this long interleaves its components, so that a write to one reaches into all.
constexpr int64_t most_components = 27;
// Chains of patches end here. A lattice's drift takes three writes for each component.
constexpr int most_sweeping_patches = 3 * most_components;
constexpr int most_joined_patches = 8;

// Whether nothing counts on the storage's present memory.
bool can_redefine(Storage& storage) {
    if (Recording::current() == nullptr) {
        return !storage.workspace && storage.recordings == 0 && !storage.is_shared();
    }
    return Recording::current()->made(storage) && (storage.pending || storage.is_untouched());
}

bool has_room_for_two(const Storage& storage) {
    return storage.pending || storage.is_untouched() ||
           std::cmp_less_equal(storage.size_bytes,
                               storage.context.allocator().limit_bytes / waiting_share_of_limit);
}

// Gives the storage's contents and readers to a new one, which `source` then reads as well.
StoragePointer retire(Storage& storage, Operand& source) {
    StoragePointer old = storage.make_twin();
    storage.note_deferred_write();
    old->take_contents(storage);
    move_readers(storage, old);
    if (storage.pending) {
        move_expression(storage, *old);
    }
    if (source.view.storage.get() == &storage) {
        source.view.storage = old;
    }
    return old;
}

// Whether `source` is all of a pending value, element for element.
bool is_whole_value(const View& source, DType dtype) {
    if (!source.storage || !source.storage->pending || source.dtype != dtype) {
        return false;
    }
    const View whole = whole_view(source.storage);
    return whole.dtype == dtype && whole.layout.shape == source.layout.shape &&
           whole.layout.broadcast_to(source.layout.shape) == source.layout;
}

void replace_contents(const View& target, const Box& box, Operand source) {
    Storage& storage = *target.storage;
    const Loop& copy = copy_loop(target.dtype);
    source.view.layout = box.align(source.view.layout);
    const bool is_temporary =
        source.view.storage.use_count() == 1 && is_whole_value(source.view, target.dtype);
    const StoragePointer old = retire(storage, source);
    if (is_temporary) {
        move_expression(*source.view.storage, storage);
    } else {
        attach_expression(storage, Map{&copy}, target.dtype, box.shape, {std::move(source)});
    }
    old->update_orphan_state();
}

Patch describe_patch(const Storage& storage, const Operand& source, const Box& box) {
    const int64_t size = Layout{.shape = box.shape}.size();
    const int64_t written = Layout{.shape = box.extents}.size();
    const int64_t components = box.shape.back() <= most_components ? box.shape.back() : 1;
    const int64_t reached = components > 1 ? written / box.extents.back() * components : written;
    Patch patch{.corner = box.corner, .written = written, .is_sweeping = 4 * reached >= 3 * size};
    patch.is_small = !patch.is_sweeping && written * small_share <= size;
    if (const Patch* earlier = storage.pending ? storage.pending->as<Patch>() : nullptr) {
        patch.length += earlier->length;
        patch.written += earlier->written;
        patch.edits = earlier->edits;
        patch.is_sweeping = patch.is_sweeping || earlier->is_sweeping;
    } else {
        patch.edits = storage.pending ? !Estimate(storage).is_free : !storage.is_untouched();
    }
    // An edge that is copied from within would have every element compute its own copy.
    patch.edits = patch.edits || (patch.is_small && source.view.storage.get() == &storage);
    return patch;
}

// Whether the write gains by waiting: its array may never be stored, it shares a pass or a launch
// with the next, or it spares the readers of the old contents a launch.
bool gains_by_waiting(const View& target, const Operand& source, const Box& box) {
    Storage& storage = *target.storage;
    const Patch patch = describe_patch(storage, source, box);
    if (patch.is_small && !referenced_readers(storage).empty()) {
        return false;
    }
    if (patch.is_small_edit()) {
        return is_small_write(target, source);
    }
    const bool is_interleaved = box.shape.back() <= most_components && box.shape.size() > 1 &&
                                box.extents.back() < box.shape.back();
    if (patch.length > (is_interleaved ? most_sweeping_patches : most_joined_patches)) {
        return false;
    }
    const bool is_read = !storage.readers.empty() || source.view.storage == target.storage;
    return !patch.edits ||
           (patch.is_sweeping && (is_interleaved || is_read) && has_room_for_two(storage));
}

void add_patch(const View& target, const Box& box, Operand source) {
    Storage& storage = *target.storage;
    const Patch patch = describe_patch(storage, source, box);
    source.view.layout = box.align(source.view.layout);
    const StoragePointer old = retire(storage, source);
    const View base{.storage = old, .dtype = target.dtype, .layout = Layout::contiguous(box.shape)};
    attach_expression(storage, patch, target.dtype, box.shape,
                      {Operand::of(base), std::move(source)});
    old->update_orphan_state();
}

// Launches whatever must go before the write, since that decides whether the write can wait.
void prepare_write(const View& target, Operand& source) {
    Storage& storage = *target.storage;
    if (source.view.dtype != target.dtype) {
        source = Operand::of(
            defer(storage.context, copy_loop(target.dtype), target.layout.shape, {source}));
    }
    const Patch* earlier = storage.pending ? storage.pending->as<Patch>() : nullptr;
    if (earlier != nullptr && earlier->is_small_edit() && !target.covers_storage() &&
        (earlier->length > most_small_writes || !is_small_write(target, source))) {
        materialize(target.storage);
    }
    // One small edit is no reason to compute the one before.
    const bool reads_itself = source.view.storage == target.storage;
    make_way(storage.context, std::span(&source, reads_itself ? 0 : 1), storage.size_bytes);
}

bool defer_write(const View& target, Operand& source) {
    Storage& storage = *target.storage;
    if (!can_redefine(storage) || storage.size_bytes % target.dtype.item_bytes() != 0) {
        return false;
    }
    prepare_write(target, source);
    const bool is_whole = target.covers_storage();
    const Expression* shaped =
        is_whole && source.producer() != nullptr ? source.producer() : storage.pending.get();
    const std::optional<Box> box =
        find_box(target.layout, storage.size_bytes / target.dtype.item_bytes(),
                 shaped != nullptr ? &shaped->shape : nullptr);
    if (!box || !can_redefine(storage) ||
        !(is_whole ? has_room_for_two(storage) : gains_by_waiting(target, source, *box))) {
        return false;
    }
    (is_whole ? replace_contents : add_patch)(target, *box, std::move(source));
    return true;
}

// A kernel that reads only part of a patch may pass a gather by, whose indices are still unchecked.
void add_unread_gathers(const Storage& target, const Collector& collector,
                        Vector<StoragePointer>& readers) {
    if (target.context.gathers.empty()) {
        return;
    }
    for (StoragePointer& reader : referenced_readers(target, true)) {
        if (reader->pending->unchecked && !collector.inlines(*reader)) {
            readers.push_back(std::move(reader));
        }
    }
}

// Takes a step towards the write, and says whether it is done.
bool try_write(const View& target, Operand& source, const Storage* argument) {
    // Every reachable value that depends on the old contents must be computed by the end of this
    // launch. The source itself need not be, if it can be read back from the target.
    Vector<StoragePointer> readers = referenced_readers(*target.storage);
    const bool redefines =
        is_whole_value(source.view, target.dtype) && source.view.storage->readers.empty() &&
        !target.storage->is_shared() && !target.storage->verdict &&
        (std::erase(readers, source.view.storage) > 0 || source.producer()->unchecked);
    for (const StoragePointer& reader : readers) {
        reader->pending->is_due = true;
    }
    std::optional<Collector> collector(
        std::in_place,
        Request{.source = &source,
                .argument = argument,
                .finished = redefines ? source.view.storage.get() : nullptr},
        &target.layout);
    if (!collector->blockers) {
        std::erase_if(readers, [&](const StoragePointer& one) { return collector->stores(*one); });
        if (collector->reads_across(target)) {
            collector.reset();
            if (source.producer() == nullptr) {
                source = Operand::of(defer(target.storage->context, copy_loop(source.view.dtype),
                                           target.layout.shape, {source}));
            }
            materialize(source.view.storage);
            return false;
        }
        add_unread_gathers(*target.storage, *collector, readers);
        if (!readers.empty()) {
            collector.reset();
            materialize_readers(*target.storage, std::move(readers));
            return false;
        }
        collector->store_source(target);
        collector->try_launch();
    }
    if (const Blockers blockers = std::move(collector->blockers)) {
        collector.reset();
        blockers.materialize();
        return false;
    }
    if (redefines && source.producer() != nullptr) {
        attach_expression(*source.view.storage, Map{&copy_loop(target.dtype)}, target.dtype,
                          target.layout.shape, {Operand::of(target)});
    }
    return true;
}

// Invocations would race for an element that the target has twice. A scatter gives it the last
// value.
void scatter_into(const View& target, Operand source) {
    const Span span = target.layout.span();
    View flat{target.storage, target.dtype, Layout::contiguous(Dims(1, span.size()))};
    flat.layout.offset = span.begin;
    Operand offsets{.kind = Operand::Kind::positions,
                    .view = {.dtype = DType::int64(), .layout = target.layout}};
    offsets.view.layout.offset -= span.begin;
    const auto as_array = [&](Operand operand, DType dtype) {
        return new_array(compute(target.storage->context, copy_loop(dtype), target.layout.shape,
                                 {std::move(operand)}));
    };
    engine().hooks.advanced_setitem(new_array(std::move(flat)),
                                    as_array(std::move(offsets), DType::int64()),
                                    as_array(std::move(source), target.dtype));
}

}  // namespace

void store(const View& target, Operand source, const Storage* argument, bool may_wait) {
    if (!target.layout.has_distinct_elements()) {
        return scatter_into(target, std::move(source));
    }
    if (may_wait && defer_write(target, source)) {
        return;
    }
    materialize(target.storage);
    while (!try_write(target, source, argument)) {
    }
}

}  // namespace grilly
