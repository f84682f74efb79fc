#include "array/recording.h"

#include "array/fusion.h"

namespace grilly {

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
        touch = {.storage = storage, .captured = made(*storage) ? nullptr : storage};
        storage->recordings += touch.captured ? 1 : 0;
    }
    touch.written = touch.written || use != Use::read;
}

vulkan::Region Recording::keep(std::span<const std::byte> bytes) {
    constants_.push_back(allocate_on_device(context_, bytes.size()));
    context_.gpu().staging.upload(bytes, constants_.back()->region);
    return constants_.back()->region;
}

void Recording::initialize(const vulkan::Region& target, std::span<const std::byte> bytes) {
    const vulkan::Region source = keep(bytes);
    context_.gpu().stream.copy("copy", source, target, bytes.size());
    commands_.push_back({.source = source, .target = target, .size_bytes = bytes.size()});
}

bool Recording::lost_an_input() const {
    return std::ranges::any_of(touched_, [](const auto& entry) {
        return entry.second.captured && entry.second.captured->arrays == 0;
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

void Recording::replay() {
    std::vector<StoragePointer> changed;
    for (const auto& [address, touch] : touched_) {
        StoragePointer storage = touch.storage.lock();
        if (storage && (touch.written || !touch.captured)) {
            materialize_readers(*storage);
            changed.push_back(std::move(storage));
        }
    }
    for (const auto& [address, touch] : touched_) {
        if (touch.captured) {
            touch.captured->refresh_device();
        }
    }
    ++context_.large_launches;
    submit_commands();
    // Writing back to an export can raise, so those come after the others are marked.
    std::ranges::partition(changed, [](const StoragePointer& it) { return it->exports == 0; });
    for (const StoragePointer& storage : changed) {
        storage->wrote_device(storage->all_bytes());
    }
}

}  // namespace grilly
