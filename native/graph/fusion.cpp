#include "graph/fusion.h"

#include "graph/costs.h"
#include "launch/recording.h"
#include "plans/listener.h"

namespace grilly {
namespace {

// Each level of depth, and each fold, may keep an array alive until the last is computed. Arrays
// above this share of the memory limit get half the depth.
constexpr int most_depth = 8;
constexpr size_t most_folds = 16;
constexpr uint64_t shallow_share_of_limit = 256;
// Pending expressions may keep this many bytes of dropped arrays alive, or a share of the memory
// limit if that is less. To that come two of the newest result's size, and what the values that
// are still named would take if they were not pending.
constexpr int64_t most_orphan_bytes = int64_t{256} << 20;
constexpr int64_t orphan_share_of_limit = 8;
// A dropped array of this size is worth a launch, if its readers together are this much smaller.
constexpr int64_t smallest_released_bytes = int64_t{256} << 10;
constexpr int64_t released_ratio = 4;

// What a recording has made is for it to launch, and it launches nothing else.
bool is_ours_to_launch(const Storage& storage) {
    if (const Recording* recording = Recording::current()) {
        return recording->made(storage);
    }
    return !(storage.workspace && storage.workspace->open);
}

bool is_worth_storing(const Storage& storage) {
    return is_ours_to_launch(storage) && !Estimate(storage).is_free &&
           std::cmp_less_equal(storage.size_bytes, storage.context.allocator().limit_bytes / 2);
}

void clear_backlog(Context& context, std::span<const Operand> operands) {
    Vector<StoragePointer> wanted;
    for (const Operand& operand : operands) {
        if (operand.producer() != nullptr && is_worth_storing(*operand.view.storage)) {
            wanted.push_back(operand.view.storage);
        }
    }
    for (Storage* storage : context.pending) {
        if (storage->arrays > 0 && storage->pending->is_new && is_worth_storing(*storage)) {
            wanted.push_back(storage->shared_from_this());
        }
        storage->pending->history.depth = 0;
        leave_backlog(*storage);
    }
    materialize_together(std::move(wanted));
}

// A fold without a name takes along what is no larger and follows from it, as a mean from its sum.
void materialize_folds(Context& context) {
    Vector<StoragePointer> wanted;
    for (Storage* fold : context.folds) {
        if (!is_ours_to_launch(*fold)) {
            continue;
        }
        const auto can_go_along = [&](const StoragePointer& reader) {
            return reader->size_bytes <= fold->size_bytes && is_ours_to_launch(*reader);
        };
        Vector<StoragePointer> readers = referenced_readers(*fold);
        if (fold->arrays > 0 || readers.empty() || !std::ranges::all_of(readers, can_go_along)) {
            readers = {fold->shared_from_this()};
        }
        std::ranges::move(readers, std::back_inserter(wanted));
    }
    materialize_together(std::move(wanted));
}

void release_orphans(Context& context, int64_t result_bytes) {
    const auto share_bytes =
        static_cast<int64_t>(context.allocator().limit_bytes / orphan_share_of_limit);
    const int64_t allowed_bytes = std::min(most_orphan_bytes, share_bytes) +
                                  std::min(context.backlog.named_bytes, share_bytes);
    if ((context.orphan_bytes - allowed_bytes) / 2 <= result_bytes) {
        return;
    }
    Vector<StoragePointer> readers;
    for (const Storage* orphan : context.orphans) {
        std::ranges::move(referenced_readers(*orphan), std::back_inserter(readers));
    }
    materialize_together(std::move(readers));
}

void add_small_readers(Storage& orphan, const Storage* continued, Vector<StoragePointer>& wanted) {
    for (const Storage::Reader& reader : orphan.readers) {
        if (reader.storage->pending->shape.empty()) {
            wanted.push_back(reader.storage->shared_from_this());
        }
    }
    if (orphan.size_bytes < smallest_released_bytes) {
        return;
    }
    Vector<StoragePointer> readers = referenced_readers(orphan);
    int64_t total_bytes = 0;
    for (const StoragePointer& reader : readers) {
        total_bytes += reader->size_bytes;
    }
    if (total_bytes * released_ratio > orphan.size_bytes) {
        return;
    }
    if (readers.size() == 1 && readers.front().get() == continued) {
        orphan.context.new_orphans.push_back(orphan.weak_from_this());
    } else {
        std::ranges::move(readers, std::back_inserter(wanted));
    }
}

Vector<StoragePointer> unchecked_gathers(Context& context, bool only_dropped) {
    Vector<StoragePointer> found;
    std::erase_if(context.gathers, [&](const std::weak_ptr<Storage>& gather) {
        StoragePointer storage = gather.lock();
        if (!storage || !storage->pending || !storage->pending->unchecked) {
            return true;
        }
        const bool is_dropped = storage.use_count() == 2;
        if ((is_dropped || !only_dropped) && is_ours_to_launch(*storage)) {
            found.push_back(std::move(storage));
        }
        return false;
    });
    return found;
}

}  // namespace

bool may_wait(std::span<const Operand> operands) {
    // Whoever shares an operand's memory can change it at any moment.
    return engine().options.fusion && std::ranges::none_of(operands, [](const Operand& operand) {
               return operand.view.storage && operand.view.storage->is_shared();
           });
}

void make_way(Context& context, std::span<const Operand> operands, int64_t result_bytes) {
    int depth = 0;
    const Storage* continued = nullptr;
    for (const Operand& operand : operands) {
        const Expression* producer = operand.producer();
        if (producer == nullptr) {
            continue;
        }
        // No kernel will inline these, and the device may as well start.
        const Patch* patch = producer->as<Patch>();
        const bool is_spread_sum = producer->history.has_split_fold &&
                                   operand.view.layout.size() * operand.view.dtype.item_bytes() >
                                       operand.view.storage->size_bytes;
        if (is_spread_sum || (patch != nullptr && patch->is_small_edit())) {
            materialize(operand.view.storage);
        } else {
            depth = std::max(depth, producer->history.depth);
            if (producer->as<Map>() != nullptr &&
                operand.view.storage->size_bytes == result_bytes) {
                continued = operand.view.storage.get();
            }
        }
    }
    if (!context.new_orphans.empty()) {
        release_dropped(context, continued);
    }
    release_orphans(context, result_bytes);
    const bool is_large =
        std::cmp_greater(result_bytes, context.allocator().limit_bytes / shallow_share_of_limit);
    if (context.backlog.is_due() || depth >= (is_large ? most_depth / 2 : most_depth)) {
        clear_backlog(context, operands);
    }
}

View defer(Context& context, const Loop& loop, const Dims& shape, Vector<Operand> operands) {
    View result = View::allocate(context, shape, loop.output);
    if (result.storage->size_bytes > 0) {
        make_way(context, operands, result.storage->size_bytes);
        attach_expression(*result.storage, Map{&loop}, loop.output, shape, std::move(operands));
    }
    return result;
}

View compute(Context& context, const Loop& loop, const Dims& shape, Vector<Operand> operands) {
    const bool at_once = !may_wait(operands);
    View result = defer(context, loop, shape, std::move(operands));
    if (at_once) {
        materialize(result.storage);
    }
    return result;
}

void define(const View& result, Form form, Vector<Operand> operands) {
    if (Listener* listener = Listener::current()) {
        const Listener::Scope muted(nullptr);
        listener->defining(result, form, operands);
        define(result, std::move(form), std::move(operands));
        return;
    }
    Context& context = result.storage->context;
    bool at_once = !may_wait(operands);
    if (Gather* gather = std::get_if<Gather>(&form)) {
        gather->check = Check::here();
        at_once = at_once || engine().options.debug;
        release_dropped(context);
    } else if (context.folds.size() >= most_folds) {
        materialize_folds(context);
    }
    make_way(context, operands, result.storage->size_bytes);
    attach_expression(*result.storage, std::move(form), result.dtype, result.layout.shape,
                      std::move(operands));
    if (at_once) {
        materialize(result.storage);
    }
}

void release_dropped(Context& context, const Storage* continued) {
    if (context.new_orphans.empty() && context.gathers.empty()) {
        return;
    }
    Vector<StoragePointer> wanted = unchecked_gathers(context, true);
    const auto orphans = std::exchange(context.new_orphans, {});
    for (const std::weak_ptr<Storage>& kept : orphans) {
        if (const StoragePointer orphan = kept.lock(); orphan && Recording::current() == nullptr) {
            add_small_readers(*orphan, continued, wanted);
        }
    }
    std::erase_if(wanted,
                  [](const StoragePointer& storage) { return !is_ours_to_launch(*storage); });
    materialize_together(std::move(wanted));
}

void materialize_gathers(Context& context) {
    materialize_together(unchecked_gathers(context, false));
}

void materialize_referenced(Context& context) {
    Vector<StoragePointer> referenced = unchecked_gathers(context, true);
    for (Storage* storage : context.pending) {
        if (storage->arrays > 0 && is_ours_to_launch(*storage)) {
            referenced.push_back(storage->shared_from_this());
        }
    }
    materialize_together(std::move(referenced));
    // A slice or a later write may have left a gather unread.
    materialize_gathers(context);
}

}  // namespace grilly
