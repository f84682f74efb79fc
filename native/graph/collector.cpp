#include "graph/collector.h"

#include "graph/boxes.h"
#include "graph/materialize.h"
#include "graph/translator.h"
#include "launch/dispatch.h"
#include "launch/recording.h"

namespace grilly {
namespace {

// An invocation has 255 registers on NVIDIA and 256 on AMD, and some go to addresses and steps.
constexpr int most_registers = 192;
// Of loads, and of stores. Each may be an argument of one function, and SPIR-V allows 255.
constexpr size_t most_accesses = 96;
// A program of fewer steps is one of few, and so is always compiled.
constexpr int fewest_novel_steps = 3;
// A kernel compiles in the time that a GPU takes to write and read this much.
constexpr int64_t bytes_per_compilation = int64_t{8} << 30;

bool is_too_large(const Program& program) {
    // No value takes more than four registers.
    return std::max(program.loads.size(), program.stores.size()) > most_accesses ||
           (4 * std::ssize(program.values) > most_registers &&
            program.count_registers() > most_registers);
}

uint64_t hash_of_steps(const Program& program) {
    uint64_t hash = 0;
    const auto add = [&](uint64_t number) { hash = (hash ^ number) * 0x9E3779B97F4A7C15 + 1; };
    for (const Program::Value& value : program.values) {
        add(value.loop != nullptr ? value.loop->id << 4U : static_cast<uint64_t>(value.kind));
    }
    std::ranges::for_each(program.arguments, add);
    return hash;
}

void launch_elementwise(Context& context, Program& program) {
    static Kernel& kernel = engine().hooks.elementwise_kernel.cast<Kernel&>();
    program.arrange_for_stores();
    Dispatch dispatch(context, program.needs_wide_index());
    program.pack(dispatch);
    const PipelinePointer pipeline = dispatch.find_pipeline(kernel, &program);
    dispatch.run(kernel, pipeline, program.count_workgroups(pipeline->workgroup_size),
                 program.count_points());
}

}  // namespace

void Blockers::materialize() const {
    if (!singly) {
        materialize_together(storages);
        return;
    }
    for (const std::weak_ptr<Storage>& storage : storages) {
        grilly::materialize(storage.lock());
    }
}

bool can_inherit(const Storage& heir, Storage& old) {
    return old.size_bytes == heir.size_bytes && old.workspace == heir.workspace &&
           old.recordings == 0 && old.pins == 0 && !old.is_shared();
}

Collector::Collector(const Request& request, const Layout* target) : survey_(request) {
    while (survey_.blockers.empty()) {
        translate(request, target);
        if (!is_too_large(program)) {
            break;
        }
        program = {};
        if (!survey_.cut_in_two() || survey_.blockers.empty()) {
            translate(request, target);
            break;
        }
    }
    for (Storage* blocker : survey_.blockers) {
        blockers.storages.push_back(blocker->weak_from_this());
    }
    if (blockers) {
        return;
    }
    inlined_.reserve(survey_.inlined.size());
    for (const uint32_t visit : survey_.inlined) {
        inlined_.push_back(survey_.visits[visit].storage->weak_from_this());
    }
}

void Collector::translate(const Request& request, const Layout* target) {
    // The program takes references, after which nobody can tell who else holds a storage.
    Vector<Storage*> dying;
    if (request.finished != nullptr && request.finished->pending->as<Patch>() != nullptr) {
        frees_base = survey_.is_last_to_read(*request.finished->pending->operands[0].view.storage);
    }
    const bool is_elementwise = !survey_.walk && survey_.product == nullptr;
    for (const Survey::Link& link : survey_.links) {
        Storage* storage = link.operand->view.storage.get();
        if (is_elementwise && !request.roots.empty() && storage != nullptr &&
            storage->arrays == 0 && !storage->pending &&
            storage->size_bytes >= smallest_orphan_bytes &&
            std::ranges::count(dying, storage) == 0 && survey_.is_last_to_read(*storage)) {
            dying.push_back(storage);
        }
    }

    Translator translator(survey_, program);
    using enum Program::Role;
    program.role = request.is_fetched ? fetched
                   : is_elementwise   ? elementwise
                   : survey_.walk     ? folds
                                      : epilogue;
    if (request.source != nullptr) {
        program.result = translator.value_of(survey_.links.front());
    }
    if (target != nullptr) {
        target_index_ = translator.index_of(*target);
    }
    for (const Survey::Output& output : survey_.outputs) {
        const Survey::Site& site = survey_.sites[output.site];
        Storage& storage = *survey_.visits[site.visit].storage;
        program.stores.push_back({.storage = storage.shared_from_this(),
                                  .dtype = storage.pending->dtype,
                                  .index = translator.index_of(site.place),
                                  .value = translator.value_at(output.site),
                                  .fills_storage = true,
                                  .is_per_line = output.is_per_line});
    }
    find_heirs(dying);
}

// A result goes in place of an operand that dies, if each element replaces the one it came from.
void Collector::find_heirs(std::span<Storage* const> dying) {
    for (Storage* old : dying) {
        const auto takes_its_place = [&](const Program::Store& store) {
            const auto is_elsewhere = [&](const Program::Load& load) {
                return load.storage.get() == old &&
                       (load.index != store.index ||
                        load.dtype.item_bytes() != store.dtype.item_bytes());
            };
            return !store.heir && can_inherit(*store.storage, *old) &&
                   program.count_points() * store.dtype.item_bytes() == old->size_bytes &&
                   std::ranges::none_of(program.loads, is_elsewhere);
        };
        const auto store = std::ranges::find_if(program.stores, takes_its_place);
        if (store != program.stores.end()) {
            store->heir = std::exchange(store->storage, old->shared_from_this());
        }
    }
}

void Collector::store_source(const View& target, StoragePointer heir) {
    program.stores.insert(program.stores.begin(), {.storage = target.storage,
                                                   .dtype = target.dtype,
                                                   .index = target_index_,
                                                   .value = program.result,
                                                   .fills_storage = target.covers_storage(),
                                                   .is_per_line = survey_.walk != nullptr,
                                                   .heir = std::move(heir)});
}

bool Collector::stores(const Storage& storage) const {
    return std::ranges::any_of(program.stores, [&](const Program::Store& store) {
        return store.storage.get() == &storage;
    });
}

bool Collector::inlines(const Storage& storage) const {
    return std::ranges::count(survey_.visits, &storage, &Survey::Visit::storage) > 0;
}

bool Collector::reads_across(const View& target) const {
    const int64_t item_bytes = target.dtype.item_bytes();
    return std::ranges::any_of(program.loads, [&](const Program::Load& load) {
        if (load.storage != target.storage) {
            return false;
        }
        const int64_t own_bytes = load.dtype.item_bytes();
        if (own_bytes != item_bytes) {
            const Span range = program.range(load.index);
            return target.bytes().overlaps(
                {.begin = range.begin * own_bytes, .end = range.end * own_bytes});
        }
        const Index& index = program.indices[load.index];
        Layout read{.offset = index.constant, .strides = index.steps};
        for (size_t variable = 0; variable < index.steps.size(); ++variable) {
            read.shape.push_back(index.steps[variable] != 0 ? program.extent(variable) : 1);
        }
        return load.index != target_index_ && may_overlap(read, target.layout);
    });
}

void Collector::try_launch() {
    Context& context = program.stores.front().storage->context;
    try_launch([&] {
        if (const std::shared_ptr<const FoldWalk>& walk = survey_.walk) {
            program.arrange_by_position(walk->aligned_quads);
            run_kernel(context, walk->kernel, walk->workgroups, walk->arguments, &program);
        } else if (survey_.product != nullptr) {
            launch_product(survey_.product->shared_from_this(), &program);
        } else {
            launch_elementwise(context, program);
        }
    });
}

bool Collector::is_too_novel() {
    if (std::ssize(inlined_) < fewest_novel_steps || Recording::current() != nullptr) {
        return false;
    }
    Context& context = survey_.visits.front().storage->context;
    const int64_t allowance = engine().options.kernels_on_trial;
    if (allowance == 0 ||
        context.novelty.admits(hash_of_steps(program), program.count_points(), allowance)) {
        return false;
    }
    int64_t total_bytes = 0;
    for (const Survey::Visit& visit : survey_.visits) {
        total_bytes += visit.storage->size_bytes;
    }
    const uint64_t spare_bytes =
        context.allocator().limit_bytes - context.allocator().allocated_bytes;
    if (total_bytes > bytes_per_compilation || std::cmp_greater(total_bytes, spare_bytes / 2)) {
        return false;
    }
    blockers = {.storages = {inlined_.rbegin(), inlined_.rend()}, .singly = true};
    return true;
}

bool Collector::cut_at_middle() {
    // The newest root is what the kernel is for.
    const size_t first = !survey_.visits.empty() && survey_.visits.front().is_root ? 1 : 0;
    if (inlined_.size() <= first) {
        return false;
    }
    blockers.storages = {inlined_[(first + inlined_.size()) / 2]};
    return true;
}

void Collector::note_launched() const {
    for (const std::weak_ptr<Storage>& inlined : inlined_) {
        if (const StoragePointer storage = inlined.lock(); storage && storage->pending) {
            storage->pending->was_inlined = true;
            storage->pending->unchecked = nullptr;
            leave_backlog(*storage);
        }
    }
}

}  // namespace grilly
