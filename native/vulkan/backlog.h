// Commands that cannot be encoded yet, because the first of them waits for its pipeline, or is a
// long launch that goes out piece by piece.
#pragma once

#include <deque>
#include <vector>

#include "vulkan/batches.h"
#include "vulkan/cutting.h"

namespace grilly::vulkan {

class Backlog {
  public:
    struct Command {
        enum class Kind : uint8_t { dispatch, write, copy, nothing };

        [[nodiscard]] Launch launch() const {
            return {.pipeline = pipeline,
                    .parameters = bytes,
                    .workgroups = workgroups,
                    .accesses = accesses,
                    .demand = demand};
        }
        [[nodiscard]] bool is_ready() const { return !pipeline || pipeline->is_ready(); }

        Kind kind = Kind::nothing;
        std::vector<Access> accesses;
        std::vector<std::byte> bytes;  // the parameters, or what is written
        PipelinePointer pipeline;
        uint64_t workgroups = 0;
        Demand demand;
        std::optional<Cutting> cutting;  // from its first piece on
        std::string name;                // of a copy
        Region source;
        Region target;
        uint64_t size_bytes = 0;
        bool ends_batch = false;
    };

    [[nodiscard]] bool empty() const { return commands_.empty(); }
    [[nodiscard]] size_t size() const { return commands_.size(); }
    [[nodiscard]] bool is_full() const;
    Command& first() { return commands_.front(); }

    void add(Command command);
    void end_batch() { commands_.back().ends_batch = true; }
    // The first command must be ready, and have room. Of a launch it encodes the next piece.
    // Returns whether that was all of it.
    bool encode_first(Batches& batches, const Step& step);
    // Turns the launches of this pipeline into nothing, and so too every launch or copy that
    // touches what those were to write. Returns all that is left unwritten.
    std::vector<Access> cancel(const Pipeline& pipeline);

  private:
    std::deque<Command> commands_;
    uint64_t held_bytes_ = 0;
};

}  // namespace grilly::vulkan
