#include "launch/recording.h"

#include "graph/fusion.h"
#include "launch/rate_finder.h"

namespace grilly {
namespace {

constexpr size_t cells_per_block = 512;

}  // namespace

Recording::Recording(Context& context)
    : context_(context), workspace_(std::make_shared<Workspace>(context)) {}

Recording::~Recording() {
    for (const auto& [address, touch] : touched_) {
        if (touch.captured) {
            --touch.captured->recordings;
        }
    }
    workspace_->abandon();
    for (vulkan::Allocation* constant : constants_) {
        context_.allocator().free(constant);
    }
}

void Recording::resume() {
    materialize_referenced(context_);
    current_ = this;
}

void Recording::pause() {
    materialize_referenced(context_);
    current_ = nullptr;
}

void Recording::finish() {
    current_ = nullptr;
    workspace_->open = false;
    std::erase_if(touched_, [](const auto& entry) { return entry.second.storage.expired(); });
}

void Recording::check_device(const Context& context) const {
    if (&context != &context_) {
        throw py::value_error("jit: the function is recorded on " +
                              std::string(py::str(context_.device)) + " but uses an array on " +
                              std::string(py::str(context.device)));
    }
}

void Recording::note(const StoragePointer& storage, Use use) {
    Touch& touch = touched_[storage.get()];
    if (touch.storage.expired()) {
        touch = {.storage = storage->watch(), .captured = made(*storage) ? nullptr : storage};
        touch.lineage.captured = touch.captured.get();
        storage->recordings += touch.captured ? 1 : 0;
    }
    touch.written = touch.written || use != Use::read;
}

void Recording::descend(Lineage& lineage, const Storage& source) {
    const Lineage& other = touched_.at(&source).lineage;
    const bool differ = lineage.captured != nullptr && other.captured != nullptr &&
                        lineage.captured != other.captured;
    if (!lineage.mixed && !other.mixed && !differ) {
        lineage.captured = lineage.captured != nullptr ? lineage.captured : other.captured;
        return;
    }
    mixed_in_.insert(other.captured);
    mix(lineage);
}

void Recording::mix(Lineage& lineage) {
    mixed_in_.insert(lineage.captured);
    mixed_in_.erase(nullptr);
    lineage = {.mixed = true};
}

vulkan::Region Recording::add_check(Check check, uint64_t slot_address) {
    if (checks_.size() == cell_blocks_.size() * cells_per_block) {
        constants_.push_back(allocate_on_device(context_, cells_per_block * sizeof(uint64_t)));
        cell_blocks_.push_back(constants_.back()->region);
    }
    const vulkan::Region cell =
        cell_blocks_.back().advanced(checks_.size() % cells_per_block * sizeof(uint64_t));
    context_.gpu().stream.write(cell, std::as_bytes(std::span(&slot_address, 1)));
    checks_.push_back(std::move(check));
    return cell;
}

void Recording::point_cells_at_new_slots() {
    Gpu& gpu = context_.gpu();
    std::vector<uint64_t> addresses;
    addresses.reserve(checks_.size());
    for (const Slot& slot : gpu.verdicts.next_slots(checks_.size())) {
        addresses.push_back(slot.address);
    }
    for (size_t first = 0; first < addresses.size(); first += cells_per_block) {
        const size_t count = std::min(cells_per_block, addresses.size() - first);
        gpu.stream.write(cell_blocks_[first / cells_per_block],
                         std::as_bytes(std::span(addresses).subspan(first, count)));
    }
}

vulkan::Region Recording::keep(std::span<const std::byte> bytes) {
    constants_.push_back(allocate_on_device(context_, bytes.size()));
    context_.gpu().staging.upload(bytes, constants_.back()->region);
    return constants_.back()->region;
}

void Recording::launch(const vulkan::Launch& given) {
    Gpu& gpu = context_.gpu();
    Launch launch{.pipeline = given.pipeline,
                  .workgroups = given.workgroups,
                  .accesses = {given.accesses.begin(), given.accesses.end()},
                  .demand = given.demand};
    std::span<const std::byte> parameters = given.parameters;
    vulkan::Region block;
    if (!vulkan::fit_push_constants(gpu.device, parameters.size())) {
        block = keep(parameters);
        launch.accesses.push_back(vulkan::access_to(block, parameters.size(), false));
        parameters = std::as_bytes(std::span(&block.address, 1));
    }
    launch.push_constants.assign(parameters.begin(), parameters.end());
    launch.add_to(gpu.stream);
    commands_.push_back({.launch = std::move(launch)});
}

void Recording::initialize(const vulkan::Region& target, std::span<const std::byte> bytes) {
    const vulkan::Region source = keep(bytes);
    context_.gpu().stream.copy("copy", source, target, bytes.size());
    commands_.push_back({.source = source, .target = target, .size_bytes = bytes.size()});
}

bool Recording::lost_an_input() const {
    return std::ranges::any_of(touched_, [](const auto& entry) {
        const StoragePointer& captured = entry.second.captured;
        return captured && captured->arrays == 0 && !captured->is_shared();
    });
}

bool Recording::touches(const Storage& storage, bool by_writing) const {
    const auto found = touched_.find(&storage);
    return found != touched_.end() && !found->second.storage.expired() &&
           (found->second.written || !by_writing);
}

void Recording::submit_commands() {
    const auto add_to = [&](auto& target) {
        for (const Command& command : commands_) {
            if (command.launch.pipeline != nullptr) {
                command.launch.add_to(target);
            } else {
                target.copy("copy", command.source, command.target, command.size_bytes);
            }
        }
    };
    vulkan::Stream& stream = context_.gpu().stream;
    if (!encoded_) {
        encoded_ = stream.encode(add_to);
    }
    if (*encoded_ && !stream.timer) {
        stream.run(*encoded_);
    } else {
        stream.submit_together([&] { add_to(stream); });
    }
}

void Recording::prepare_to_encode() const {
    vulkan::Work work;
    for (const Command& command : commands_) {
        if (command.launch.pipeline && !command.launch.pipeline->is_ready()) {
            context_.gpu().compilations.finish(*command.launch.pipeline);
        }
        work.add(command.launch.demand.work);
    }
    find_rates_for_recording(context_, work);
}

void Recording::replay() {
    if (!encoded_) {
        prepare_to_encode();
    }
    struct Change {
        StoragePointer storage;
        Lineage lineage;
        VerdictPointer verdict;
    };
    std::vector<Change> changes;
    for (const auto& [address, touch] : touched_) {
        StoragePointer storage = touch.storage.lock();
        if (storage && (touch.written || !touch.captured)) {
            materialize_readers(*storage);
            changes.push_back({.storage = std::move(storage), .lineage = touch.lineage});
        }
    }
    std::map<const Storage*, Loan> loans;
    for (const auto& [address, touch] : touched_) {
        if (touch.captured && touch.captured->is_shared()) {
            loans.try_emplace(address, touch.captured, touch.captured->all_bytes(), touch.written);
        } else if (touch.captured) {
            refuse_if_void(touch.captured->verdict);
            touch.captured->refresh_device();
        }
    }
    point_cells_at_new_slots();
    context_.note_large_launch();
    submit_commands();

    Grounds grounds;
    for (const Storage* storage : mixed_in_) {
        grounds.add(storage->verdict);
    }
    const VerdictPointer whole = context_.gpu().verdicts.join(std::move(grounds), checks_);
    for (Change& change : changes) {
        if (change.lineage.mixed || change.lineage.captured != nullptr) {
            change.verdict = change.lineage.mixed ? whole : change.lineage.captured->verdict;
        }
    }
    for (Change& change : changes) {
        change.storage->verdict = std::move(change.verdict);
        if (change.storage->is_shared()) {
            loans.try_emplace(change.storage.get(), change.storage, Span{}, false);
        } else if (!loans.contains(change.storage.get())) {
            change.storage->wrote_device();
        }
    }
    // Writing back can raise, so it comes after the others are marked.
    for (const Change& change : changes) {
        if (const auto loan = loans.find(change.storage.get()); loan != loans.end()) {
            loan->second.write_back(change.storage->all_bytes(), 1);
        }
    }
}

}  // namespace grilly
