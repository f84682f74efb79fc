#include "graph/edits.h"

#include <cstring>

#include "graph/boxes.h"
#include "graph/materialize.h"
#include "launch/dispatch.h"

namespace grilly {
namespace {

// One workgroup does these in about the time of a launch.
constexpr int64_t most_small_write_elements = 4096;
// Up to this size, a concatenation is quicker in one launch than in one for each part.
constexpr int64_t most_joined_elements = int64_t{1} << 17;

const StoragePointer& base_of(const Storage& patched) {
    return patched.pending->operands[0].view.storage;
}

const Operand& piece_of(const Storage& patched) { return patched.pending->operands[1]; }

// Where the piece goes, in the base.
View target_of(const Storage& patched) {
    const Expression& expression = *patched.pending;
    return {.storage = base_of(patched),
            .dtype = expression.dtype,
            .layout = layout_of_box(expression.shape, std::get<Patch>(expression.form).corner,
                                    piece_of(patched).view.layout.shape)};
}

bool is_small_write(const Storage& storage) {
    return storage.pending && storage.pending->as<Patch>() != nullptr &&
           storage.pending->as<Patch>()->is_small &&
           is_small_write(target_of(storage), piece_of(storage));
}

bool is_only_reader(const Storage& patched, const StoragePointer& base) {
    return base->arrays == 0 && std::cmp_equal(base.use_count(), base->readers.size()) &&
           std::ranges::all_of(base->readers, [&](const Storage::Reader& reader) {
               return reader.storage == &patched;
           });
}

// Gives the patch a base that nothing else reads.
void separate_base(Storage& patched) {
    View base = patched.pending->operands[0].view;
    base.storage = duplicate(base.storage, &patched);
    replace_operand(patched, 0, std::move(base));
}

// The strides of the two axes that a small write has at most: the outer, and then the inner.
std::array<int64_t, 2> strides_of(const Layout& layout, const Dims& shape) {
    std::array<int64_t, 2> strides{};
    for (size_t axis = 0; axis < layout.strides.size(); ++axis) {
        if (shape[axis] > 1) {
            strides = {strides[1], layout.strides[axis]};
        }
    }
    return strides;
}

const Kernel& small_writes_kernel(Context& context, int64_t item_bytes) {
    const Kernel*& kernel = context.small_writes_kernels.at(item_bytes / 8);
    if (kernel == nullptr) {
        kernel = engine().hooks.small_writes_kernel(context.device, item_bytes).cast<Kernel*>();
    }
    return *kernel;
}

// `run` is the newest first. Its oldest has a base that is computed and has no other reader.
void launch_small_writes(std::span<Storage* const> run) {
    const StoragePointer memory = base_of(*run.back());
    const int64_t item_bytes = run.front()->pending->dtype.item_bytes();
    const bool wide = std::ranges::any_of(run, [](const Storage* patched) {
        const StoragePointer& source = piece_of(*patched).view.storage;
        return is_wide(patched->size_bytes) || (source && is_wide(source->size_bytes));
    });
    const Kernel& kernel = small_writes_kernel(memory->context, item_bytes);
    Dispatch dispatch(memory->context, wide);
    dispatch.push(static_cast<int64_t>(run.size()));
    for (size_t at = run.size(); at-- > 0;) {
        const View target{memory, run[at]->pending->dtype, target_of(*run[at]).layout};
        View source = piece_of(*run[at]).view;
        Touched written = Touched::of(target);
        written.heir = run.front()->shared_from_this();
        dispatch.bind(written, Use::update);
        if (source.storage) {
            source.storage = source.storage == base_of(*run[at]) ? memory : source.storage;
            dispatch.bind(Touched::of(source), Use::read);
        } else {
            uint64_t bits = 0;
            std::memcpy(&bits, piece_of(*run[at]).scalar.bytes.data(), sizeof(bits));
            dispatch.push(bits);
        }
        const Dims& shape = target.layout.shape;
        const int64_t row_length = std::max<int64_t>(strides_of({.strides = shape}, shape)[1], 1);
        dispatch.push(static_cast<int32_t>(target.layout.size()));
        dispatch.push(static_cast<int32_t>(source.storage ? row_length : -row_length));
        for (const Layout& layout : {target.layout, source.layout}) {
            for (const int64_t stride : strides_of(layout, shape)) {
                dispatch.push_index(stride);
            }
        }
    }
    dispatch.pad_to(sizeof(int64_t) + most_small_writes * (24 + (4 * dispatch.index_bytes())));
    dispatch.run(kernel, dispatch.find_pipeline(kernel, nullptr), 1, 0);
}

Blockers try_small_writes(const StoragePointer& patched) {
    Vector<Storage*> run{patched.get()};
    while (std::ssize(run) < most_small_writes && is_small_write(*base_of(*run.back())) &&
           base_of(*run.back())->pending->dtype == patched->pending->dtype &&
           is_only_reader(*run.back(), base_of(*run.back()))) {
        run.push_back(base_of(*run.back()).get());
    }
    const StoragePointer& base = base_of(*run.back());
    if (base->pending) {
        return {.storages = {base}};
    }
    if (!is_only_reader(*run.back(), base) || !can_inherit(*patched, *base)) {
        separate_base(*run.back());
    }
    try {
        launch_small_writes(run);
    } catch (const DoesNotFit&) {
        if (run.size() == 1) {
            throw;
        }
        return {.storages = {run[run.size() / 2]->weak_from_this()}};
    }
    return {};
}

}  // namespace

bool is_edited_in_place(const Storage& pending) {
    const Patch* patch = pending.pending->as<Patch>();
    if (patch == nullptr) {
        return false;
    }
    const Storage& base = *base_of(pending);
    const int64_t size = Layout{.shape = pending.pending->shape}.size();
    if (!patch->edits) {
        return !patch->is_sweeping && size > most_joined_elements;
    }
    return patch->is_small || !patch->is_sweeping || 2 * patch->written < size ||
           (!base.pending && base.readers.size() == 1);
}

bool is_small_write(const View& target, const Operand& source) {
    const Layout& layout = target.layout;
    const int64_t item_bytes = target.dtype.item_bytes();
    if (layout.size() > most_small_write_elements || (item_bytes != 4 && item_bytes != 8) ||
        std::ranges::count_if(layout.shape, [](int64_t extent) { return extent > 1; }) > 2 ||
        source.view.dtype != target.dtype) {
        return false;
    }
    if (source.view.storage == target.storage) {
        return !may_overlap(source.view.layout, layout);
    }
    return source.kind != Operand::Kind::positions && source.producer() == nullptr;
}

Blockers try_edit(const StoragePointer& patched) {
    if (is_small_write(*patched)) {
        return try_small_writes(patched);
    }
    if (base_of(*patched)->pending) {
        return {.storages = {base_of(*patched)}};
    }
    const Layout layout = target_of(*patched).layout;
    const Operand& piece = piece_of(*patched);
    Collector collector({.source = &piece, .finished = patched.get()}, &layout);
    if (collector.blockers) {
        return std::move(collector.blockers);
    }
    if (!collector.frees_base || !can_inherit(*patched, *base_of(*patched))) {
        separate_base(*patched);
    }
    const View target = target_of(*patched);
    if (collector.reads_across(target)) {
        if (piece.producer() != nullptr) {
            return {.storages = {piece.view.storage}};
        }
        View copy = View::allocate(patched->context, layout.shape, target.dtype);
        attach_expression(*copy.storage, Map{&copy_loop(copy.dtype)}, copy.dtype, layout.shape,
                          {piece});
        materialize(copy.storage);
        replace_operand(*patched, 1, std::move(copy));
        return {};
    }
    collector.store_source(target, patched);
    collector.try_launch();
    return std::move(collector.blockers);
}

StoragePointer duplicate(const StoragePointer& original, const Storage* heir) {
    // Any size is a whole number of bytes, and most are of words, which are quicker.
    const DType dtype = DType::of_type(original->size_bytes % 4 == 0 ? NPY_UINT32 : NPY_UINT8);
    const Dims shape(1, original->size_bytes / dtype.item_bytes());
    StoragePointer copy = heir != nullptr ? heir->make_twin()
                                          : Storage::make(original->context, original->size_bytes);
    attach_expression(
        *copy, Map{&copy_loop(dtype)}, dtype, shape,
        {Operand::of({.storage = original, .dtype = dtype, .layout = Layout::contiguous(shape)})});
    materialize(copy);
    return copy;
}

}  // namespace grilly
