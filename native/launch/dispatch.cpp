#include "launch/dispatch.h"

#include <bit>
#include <cstdio>

#include "graph/expression.h"
#include "launch/estimates.h"
#include "launch/rate_finder.h"
#include "launch/recording.h"
#include "storage/placement.h"

namespace grilly {

Dispatch::Dispatch(Context& context, bool wide, std::span<const Argument> arguments)
    : context_(context), wide_(wide || !context.narrow_index), arguments_(arguments), bytes_(256) {
    bindings_.reserve(4);
    needed_.reserve(8);
}

Sources Dispatch::bind(const Touched& touched, Use use, Sources sources) {
    push(uint64_t{0});
    if (touched.bytes.size() == 0) {
        return {};
    }
    spanned_bytes_ += touched.bytes.size();
    const StoragePointer& storage = touched.storage;
    const auto needed = static_cast<size_t>(std::ranges::find(needed_, storage, &Needed::storage) -
                                            needed_.begin());
    if (needed == needed_.size()) {
        needed_.push_back({.storage = storage, .contents = false, .shared = storage->is_shared()});
    }
    const bool keeps_the_rest = use != Use::overwrite || !touched.fills_storage;
    needed_[needed].contents = needed_[needed].contents || keeps_the_rest;
    bindings_.push_back({.needed = needed,
                         .use = use,
                         .bytes = touched.bytes,
                         .first_byte = touched.first_byte,
                         .field_offset_bytes = size_bytes_ - sizeof(uint64_t),
                         .item_bytes = touched.item_bytes,
                         .sources = sources,
                         .keeps_the_rest = keeps_the_rest,
                         .heir = touched.heir});
    return {.storages = Sources::bit(needed)};
}

void Dispatch::push_fault(Check check) {
    push(uint64_t{0});
    fault_offsets_bytes_.push_back(size_bytes_ - sizeof(uint64_t));
    checks_.push_back(std::move(check));
}

void Dispatch::pad_to(size_t size_bytes) {
    size_bytes_ = size_bytes;
    bytes_.resize(std::max(bytes_.size(), size_bytes));
}

void Dispatch::push_mirror(const View& output) {
    vulkan::Mirrors& mirrors = context_.gpu().mirrors;
    // Without small storage a part of a word takes an atomic, which mapped memory may not allow.
    const bool is_plain_store =
        output.dtype.item_bytes() >= 4 || context_.gpu().device.adapter.capabilities.small_storage;
    if (output.layout.size() != 1 || !output.covers_storage() || !is_plain_store ||
        Recording::current() != nullptr || mirrored_.size() == vulkan::Mirrors::most_in_launch) {
        push(uint64_t{0});
        return;
    }
    mirrored_.emplace_back(output.storage.get(), mirrors.take());
    push(mirrors.address(mirrored_.back().second));
}

void Dispatch::push_index(int64_t index) {
    if (wide_) {
        push(index);
    } else {
        push(static_cast<int32_t>(index));
    }
}

// Narrow kernels divide by multiplying and shifting (Granlund and Montgomery, 1994).
void Dispatch::push_divisor(int64_t divisor) {
    push_index(divisor);
    if (!wide_) {
        const auto value = static_cast<uint64_t>(std::max<int64_t>(divisor, 1));
        const auto shift = static_cast<uint32_t>(std::bit_width(value - 1));
        push(static_cast<uint32_t>(((((uint64_t{1} << shift) - value) << 32U) / value) + 1));
        push(shift);
    }
}

void Dispatch::push_scalar(DType dtype, const Scalar& scalar) {
    const auto words = std::bit_cast<std::array<uint64_t, 2>>(scalar.bytes);
    if (dtype.item_bytes() <= 4) {
        push(static_cast<uint32_t>(words[0]));
        return;
    }
    push(words[0]);
    if (dtype.item_bytes() == 16) {
        push(words[1]);
    }
}

bool Dispatch::in_block() const {
    return !vulkan::fit_push_constants(context_.gpu().device, size_bytes_);
}

PipelinePointer Dispatch::find_pipeline(const Kernel& kernel, const Program* program) {
    program_ = program;
    return kernel.variant(context_, wide_, in_block(), program);
}

std::vector<vulkan::Access> Dispatch::fill_in_addresses() {
    std::vector<vulkan::Access> accesses;
    accesses.reserve(bindings_.size() + 1);
    for (const Binding& binding : bindings_) {
        const StoragePointer& storage = needed_[binding.needed].storage;
        if (Recording* recording = Recording::current()) {
            recording->note(storage, binding.use);
            if (binding.heir) {
                recording->note(binding.heir, binding.use);
            }
        }
        const uint64_t base = storage->device_side().address;
        const uint64_t address = base + static_cast<uint64_t>(binding.first_byte);
        std::memcpy(bytes_.data() + binding.field_offset_bytes, &address, sizeof(address));
        accesses.push_back({.begin = base + binding.bytes.begin,
                            .end = base + binding.bytes.end,
                            .writes = binding.use != Use::read});
    }
    const auto slots = checks_.empty() ? std::span<const Slot>{}
                                       : context_.gpu().verdicts.next_slots(checks_.size());
    for (size_t at = 0; at < checks_.size(); ++at) {
        uint64_t address = slots[at].address;
        if (Recording* recording = Recording::current()) {
            const vulkan::Region cell = recording->add_check(checks_[at], address);
            accesses.push_back(vulkan::access_to(cell, sizeof(address), false));
            address = cell.address | 1U;
        }
        std::memcpy(bytes_.data() + fault_offsets_bytes_[at], &address, sizeof(address));
    }
    for (const auto& [storage, turn] : mirrored_) {
        const uint64_t slot = context_.gpu().mirrors.address(turn);
        accesses.push_back(
            {.begin = slot, .end = slot + vulkan::Mirrors::slot_bytes, .writes = true});
    }
    return accesses;
}

void Dispatch::record(const PipelinePointer& pipeline, int64_t workgroups,
                      const vulkan::Demand& demand) {
    const std::vector<vulkan::Access> accesses = fill_in_addresses();
    const vulkan::Launch launch{.pipeline = pipeline,
                                .parameters = std::span(bytes_.data(), size_bytes_),
                                .workgroups = static_cast<uint64_t>(workgroups),
                                .accesses = accesses,
                                .demand = demand};
    if (Recording* recording = Recording::current()) {
        recording->launch(launch);
    } else {
        context_.gpu().stream.dispatch(launch);
    }
}

Vector<std::optional<Loan>> Dispatch::take_loans() const {
    Vector<std::optional<Loan>> loans;
    for (size_t at = 0; at < needed_.size(); ++at) {
        if (!needed_[at].shared) {
            continue;
        }
        Span bytes{.begin = needed_[at].storage->size_bytes, .end = 0};
        bool written = false;
        for (const Binding& binding : bindings_) {
            if (binding.needed == at) {
                bytes = {.begin = std::min(bytes.begin, binding.bytes.begin),
                         .end = std::max(bytes.end, binding.bytes.end)};
                written = written || binding.use != Use::read;
            }
        }
        loans.resize(needed_.size());
        loans[at].emplace(needed_[at].storage, needed_[at].contents ? bytes : Span{}, written);
    }
    return loans;
}

void Dispatch::pass_on_verdicts() {
    Recording* recording = Recording::current();
    if (recording == nullptr && checks_.empty() &&
        std::ranges::none_of(needed_, [](const Needed& one) { return !!one.storage->verdict; })) {
        return;
    }
    Verdicts& verdicts = context_.gpu().verdicts;
    struct Outcome {
        Sources sources;
        VerdictPointer verdict;
        Lineage lineage;
    };
    // Even a kernel that writes no array has taken its slots.
    const std::vector<VerdictPointer> own = verdicts.open_each(checks_);
    // All are worked out before any is stored, since a kernel may write what it reads.
    Vector<std::pair<Storage*, Outcome>> outcomes;
    for (const Binding& binding : bindings_) {
        if (binding.use == Use::read) {
            continue;
        }
        Outcome outcome{.sources = binding.sources};
        outcome.sources.storages |= binding.keeps_the_rest ? Sources::bit(binding.needed) : 0;
        if (!outcomes.empty() && outcomes.back().second.sources == outcome.sources) {
            outcome = outcomes.back().second;
        } else {
            Grounds grounds;
            for (size_t at = 0; at < needed_.size(); ++at) {
                if (needed_[at].contents && (outcome.sources.storages & Sources::bit(at)) != 0) {
                    grounds.add(needed_[at].storage->verdict);
                    if (recording != nullptr) {
                        recording->descend(outcome.lineage, *needed_[at].storage);
                    }
                }
            }
            for (size_t at = 0; at < own.size(); ++at) {
                if ((outcome.sources.checks & Sources::bit(at)) != 0) {
                    grounds.add(own[at]);
                    if (recording != nullptr) {
                        recording->mix(outcome.lineage);
                    }
                }
            }
            outcome.verdict = verdicts.join(std::move(grounds));
        }
        if (binding.heir) {
            outcomes.emplace_back(binding.heir.get(), outcome);
        }
        outcomes.emplace_back(needed_[binding.needed].storage.get(), std::move(outcome));
    }
    for (auto& [storage, outcome] : outcomes) {
        storage->verdict = std::move(outcome.verdict);
        if (recording != nullptr) {
            recording->set_lineage(*storage, outcome.lineage);
        }
    }
}

void Dispatch::mark_written(std::span<const std::optional<Loan>> loans) {
    for (const Binding& binding : bindings_) {
        if (binding.use != Use::read && !needed_[binding.needed].shared) {
            Storage& storage = *needed_[binding.needed].storage;
            drop_expression(storage);
            storage.wrote_device();
            storage.update_orphan_state();
        }
    }
    for (const auto& [storage, turn] : mirrored_) {
        storage->mirror_turn = turn;
    }
    for (const Binding& binding : bindings_) {
        if (binding.heir && binding.heir->pending) {
            drop_expression(*binding.heir);
            binding.heir->take_contents(*needed_[binding.needed].storage);
            binding.heir->update_orphan_state();
        }
    }
    // Writing back can raise, so it comes after the others are marked.
    for (const Binding& binding : bindings_) {
        if (binding.use != Use::read && !loans.empty()) {
            if (const std::optional<Loan>& loan = loans[binding.needed]) {
                loan->write_back(binding.bytes, binding.item_bytes);
            }
        }
    }
}

void Dispatch::run(const Kernel& kernel, const PipelinePointer& pipeline, int64_t workgroups,
                   int64_t elements) {
    if (engine().options.debug) {
        std::fprintf(stderr, "grilly: %s: %lld workgroups, %zu arrays, %zu parameter bytes\n",
                     kernel.name.c_str(), static_cast<long long>(workgroups), bindings_.size(),
                     size_bytes_);
    }
    const Recording* recording = Recording::current();
    if (recording != nullptr) {
        recording->check_device(context_);
    }
    for (const Needed& one : needed_) {
        if (one.contents) {
            refuse_if_void(one.storage->verdict);
        }
    }
    const vulkan::Demand demand =
        estimate({.kernel = kernel,
                  .pipeline = *pipeline,
                  .program = program_,
                  .arguments = arguments_,
                  .workgroups = workgroups,
                  .spanned_bytes = spanned_bytes_,
                  .multiprocessors = context_.gpu().device.adapter.limits.multiprocessors});
    if (is_noticeable(demand.work, context_.stream().rates)) {
        find_rates_for_launch(context_, demand.work, pipeline->is_ready());
    }
    const Resident resident(context_, needed_,
                            recording != nullptr && in_block() ? size_bytes_ : 0);
    const Vector<std::optional<Loan>> loans = take_loans();
    if (elements > tiny_elements) {
        context_.note_large_launch();
    }
    record(pipeline, workgroups, demand);
    pass_on_verdicts();
    mark_written(loans);
    if (engine().options.debug) {
        context_.gpu().stream.wait_idle();
        context_.gpu().verdicts.raise_unreported();
    }
}

}  // namespace grilly
