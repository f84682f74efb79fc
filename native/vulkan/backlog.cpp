#include "vulkan/backlog.h"

#include <algorithm>
#include <utility>

namespace grilly::vulkan {
namespace {

// Enough for many steps of a simulation, so that the program meets all its kernels before it waits.
constexpr size_t most_commands = 16'384;
constexpr uint64_t most_held_bytes = uint64_t{32} << 20;

}  // namespace

bool Backlog::is_full() const {
    return commands_.size() >= most_commands || held_bytes_ >= most_held_bytes;
}

void Backlog::add(Command command) {
    held_bytes_ += commands_.emplace_back(std::move(command)).bytes.size();
}

bool Backlog::encode_first(Batches& batches, const Step& step) {
    Command& command = commands_.front();
    switch (command.kind) {
        case Command::Kind::dispatch:
            batches.dispatch(*command.pipeline, command.bytes, step.piece, command.accesses,
                             step.room.seconds);
            if (!step.piece.is_last()) {
                command.cutting = step.rest;
                batches.try_to_submit();
                return false;
            }
            break;
        case Command::Kind::write:
            batches.write(command.target, command.bytes);
            break;
        case Command::Kind::copy:
            batches.copy(command.name, command.source, command.target, command.size_bytes);
            break;
        case Command::Kind::nothing:
            batches.skip();
            break;
    }
    if (command.ends_batch) {
        batches.try_to_submit();
    }
    held_bytes_ -= command.bytes.size();
    commands_.pop_front();
    return true;
}

std::vector<Access> Backlog::cancel(const Pipeline& pipeline) {
    std::vector<Access> unwritten;
    const auto is_unwritten = [&](const Access& access) {
        return std::ranges::any_of(unwritten,
                                   [&](const Access& other) { return access.overlaps(other); });
    };
    for (Command& command : commands_) {
        // A kernel may read what it writes. A transfer does not, and its source may be long gone.
        const auto depends = [&](const Access& access) {
            return (command.pipeline || !access.writes) && is_unwritten(access);
        };
        if (command.pipeline.get() != &pipeline &&
            std::ranges::none_of(command.accesses, depends)) {
            continue;
        }
        for (const Access& access : std::exchange(command.accesses, {})) {
            if (access.writes && std::ranges::find(unwritten, access) == unwritten.end()) {
                unwritten.push_back(access);
            }
        }
        command.kind = Command::Kind::nothing;
        command.pipeline = nullptr;
    }
    return unwritten;
}

}  // namespace grilly::vulkan
