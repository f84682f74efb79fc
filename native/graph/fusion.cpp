#include "graph/fusion.h"

#include "graph/collector.h"
#include "launch/dispatch.h"
#include "launch/recording.h"

namespace grilly {
namespace {

// Larger kernels compile slowly and outgrow the push constants, for little gain.
constexpr Weight heaviest{.steps = 64, .inputs = 28, .cost = 256};
// Pending expressions may keep this many bytes of dropped arrays alive, or a share of the memory
// limit if that is less, besides two of the newest result's size.
constexpr int64_t most_orphan_bytes = int64_t{256} << 20;
constexpr int64_t orphan_share_of_limit = 8;
// Below this size a second pass stays in the cache, and costs less than a few more launches.
constexpr int64_t smallest_replaced_bytes = int64_t{16} << 20;

void launch(Context& context, Program& program) {
    static Kernel& kernel = engine().hooks.elementwise_kernel.cast<Kernel&>();
    program.arrange_for_stores();
    Dispatch dispatch(context, program.needs_wide_index());
    program.pack(dispatch);
    const PipelinePointer pipeline = dispatch.find_pipeline(kernel, &program);
    dispatch.run(kernel, pipeline, program.count_workgroups(pipeline->workgroup_size));
}

void cut_heavy_operands(const Loop& loop, std::span<const Operand> operands) {
    const auto steps_of = [](const Operand& operand) {
        const StoragePointer& storage = operand.view.storage;
        return storage && storage->pending ? storage->pending->weight.steps : 0;
    };
    for (size_t cuts = 0; cuts < operands.size(); ++cuts) {
        const Weight weight = weigh(loop, operands);
        if (weight.steps <= heaviest.steps && weight.inputs <= heaviest.inputs &&
            weight.cost <= heaviest.cost) {
            return;
        }
        materialize(std::ranges::max_element(operands, {}, steps_of)->view.storage);
    }
}

void release_orphans(Context& context, int64_t result_bytes) {
    const auto limit_bytes = static_cast<int64_t>(context.allocator().limit_bytes);
    const int64_t allowed_bytes = std::min(most_orphan_bytes, limit_bytes / orphan_share_of_limit);
    if ((context.orphan_bytes - allowed_bytes) / 2 <= result_bytes) {
        return;
    }
    std::vector<std::weak_ptr<Storage>> orphans;
    orphans.reserve(context.orphans.size());
    for (Storage* orphan : context.orphans) {
        orphans.push_back(orphan->weak_from_this());
    }
    for (const std::weak_ptr<Storage>& orphan : orphans) {
        if (const StoragePointer alive = orphan.lock()) {
            materialize_together(referenced_readers(*alive));
        }
    }
}

// Whether the program reads an element of the target's storage that another invocation writes.
bool reads_across(const Program& program, const View& target) {
    return std::ranges::any_of(program.loads, [&](const Program::Load& load) {
        const bool same_mapping = load.view.layout == target.layout &&
                                  load.view.dtype.item_bytes() == target.dtype.item_bytes();
        return load.view.storage == target.storage && !same_mapping &&
               load.view.bytes().overlaps(target.bytes());
    });
}

View whole_view(const StoragePointer& pending) {
    return {.storage = pending,
            .dtype = pending->pending->loop->output,
            .layout = Layout::contiguous(pending->pending->shape)};
}

// Whether `source` is all of a pending value, which the target will hold unchanged.
bool becomes_copy_of(const View& source, const View& target) {
    if (!source.storage || !source.storage->pending || source.dtype != target.dtype ||
        target.storage->is_shared() || target.storage->verdict) {
        return false;
    }
    const View whole = whole_view(source.storage);
    return whole.dtype == source.dtype && whole.layout.shape == source.layout.shape &&
           whole.layout.broadcast_to(source.layout.shape) == source.layout;
}

// Whether a write that overlaps its operands should go to new memory, which then replaces the
// old. That copies what lies around the target, where a temporary would copy the target itself.
bool is_better_written_beside(const View& target) {
    Storage& storage = *target.storage;
    return storage.size_bytes >= smallest_replaced_bytes && storage.can_move() &&
           Recording::current() == nullptr && storage.size_bytes % target.dtype.item_bytes() == 0 &&
           target.layout.size() * target.dtype.item_bytes() >= storage.size_bytes / 4 * 3 &&
           target.layout.gaps(storage.size_bytes / target.dtype.item_bytes());
}

void write_beside(const View& target, Collector& collector) {
    Context& context = target.storage->context;
    const int64_t capacity = target.storage->size_bytes / target.dtype.item_bytes();
    const auto beside = std::make_shared<Storage>(context, target.storage->size_bytes);
    const auto launch_into = [&](Collector& from, const Layout& layout) {
        from.program.stores.push_back(
            {.view = {.storage = beside, .dtype = target.dtype, .layout = layout},
             .value = from.program.result});
        launch(context, from.program);
    };
    for (const Layout& gap : target.layout.gaps(capacity).value_or(std::vector<Layout>{})) {
        Collector copier(
            Operand::of({.storage = target.storage, .dtype = target.dtype, .layout = gap}), {});
        launch_into(copier, gap);
    }
    launch_into(collector, target.layout);
    target.storage->take_device_side(*beside);
}

bool is_being_recorded(const Storage& storage) {
    return storage.workspace && storage.workspace->open;
}

// Frees `storage` for a write by computing these readers. If one does not fit on the device, they
// all read a copy from now on.
void secure(Storage& storage, std::vector<StoragePointer> readers) {
    try {
        materialize_together(std::move(readers));
    } catch (const DoesNotFit&) {
        const StoragePointer original = storage.shared_from_this();
        materialize(original);
        const View bytes{.storage = original,
                         .dtype = DType::of_type(NPY_UINT8),
                         .layout = Layout::contiguous(Dims(1, storage.size_bytes))};
        const View copy = defer(storage.context, copy_loop(bytes.dtype), bytes.layout.shape,
                                {Operand::of(bytes)});
        materialize(copy.storage);
        move_readers(storage, copy.storage);
    }
}

}  // namespace

View defer(Context& context, const Loop& loop, const Dims& shape, std::vector<Operand> operands) {
    View result = View::allocate(context, shape, loop.output);
    if (result.storage->size_bytes > 0) {
        cut_heavy_operands(loop, operands);
        release_elements(context);
        release_orphans(context, result.storage->size_bytes);
        attach_expression(*result.storage, loop, shape, std::move(operands));
    }
    return result;
}

View compute(Context& context, const Loop& loop, const Dims& shape, std::vector<Operand> operands) {
    // Whoever shares an operand's memory can change it at any moment.
    const bool at_once =
        !engine().options.fusion || std::ranges::any_of(operands, [](const Operand& operand) {
            return operand.view.storage && operand.view.storage->is_shared();
        });
    View result = defer(context, loop, shape, std::move(operands));
    if (at_once) {
        materialize(result.storage);
    }
    return result;
}

void materialize(const StoragePointer& storage) {
    while (storage && storage->pending) {
        const View whole = whole_view(storage);
        Collector collector(Operand::of(whole), {.written = storage.get()});
        if (!collector.blocker) {
            collector.program.stores.push_back({.view = whole, .value = collector.program.result});
            collector.try_launch([&] { launch(storage->context, collector.program); });
        }
        materialize(collector.blocker);
    }
}

void materialize_together(std::vector<StoragePointer> storages) {
    std::ranges::sort(storages, std::greater{},
                      [](const StoragePointer& storage) { return storage->pending->serial; });
    std::ranges::for_each(storages, materialize);
}

void materialize_readers(Storage& storage) { secure(storage, referenced_readers(storage)); }

void release_elements(Context& context) {
    if (context.kept_for_an_element.empty() || Recording::current() != nullptr) {
        return;
    }
    std::vector<StoragePointer> elements;
    for (const std::weak_ptr<Storage>& kept : std::exchange(context.kept_for_an_element, {})) {
        if (const StoragePointer orphan = kept.lock()) {
            for (const Storage::Reader& reader : orphan->readers) {
                if (reader.storage->pending->shape.empty() && !is_being_recorded(*reader.storage)) {
                    elements.push_back(reader.storage->shared_from_this());
                }
            }
        }
    }
    materialize_together(std::move(elements));
}

void materialize_referenced(Context& context) {
    std::vector<StoragePointer> referenced;
    const std::shared_ptr<Workspace> ours = Recording::workspace_for(context);
    for (Storage* storage : context.pending) {
        // What a recording has made is for it to launch, and it launches nothing else.
        if (storage->arrays > 0 &&
            (ours ? storage->workspace == ours : !is_being_recorded(*storage))) {
            referenced.push_back(storage->shared_from_this());
        }
    }
    materialize_together(std::move(referenced));
}

void store(const View& target, Operand source, const Storage* argument) {
    Context& context = target.storage->context;
    if (!target.covers_storage()) {
        materialize(target.storage);
    }
    while (true) {
        // Every reachable value that depends on the old contents must be computed by the end of
        // this launch. The source itself need not be, if it can be read back from the target.
        std::vector<StoragePointer> readers = referenced_readers(*target.storage);
        const bool redefine =
            becomes_copy_of(source.view, target) && std::erase(readers, source.view.storage) > 0;
        Collector collector(
            source, {.written = target.storage.get(), .argument = argument, .must_store = readers});
        if (collector.blocker) {
            materialize(collector.blocker);
            continue;
        }
        const bool overlaps = reads_across(collector.program, target);
        if (overlaps && !is_better_written_beside(target)) {
            if (!source.view.storage->pending) {
                source = Operand::of(
                    defer(context, copy_loop(source.view.dtype), target.layout.shape, {source}));
            }
            materialize(source.view.storage);
            continue;
        }
        std::erase_if(readers,
                      [&](const StoragePointer& reader) { return collector.stores(*reader); });
        if (!readers.empty()) {
            secure(*target.storage, readers);
            continue;
        }
        collector.try_launch([&] {
            if (overlaps) {
                write_beside(target, collector);
                return;
            }
            collector.program.stores.push_back({.view = target, .value = collector.program.result});
            launch(context, collector.program);
        });
        if (collector.blocker) {
            materialize(collector.blocker);
            continue;
        }
        if (redefine && source.view.storage->pending) {
            attach_expression(*source.view.storage, copy_loop(target.dtype), target.layout.shape,
                              {Operand::of(target)});
        }
        return;
    }
}

}  // namespace grilly
