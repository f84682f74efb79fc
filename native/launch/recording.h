// The launches of one call of a function, kept so that they can be run again without Python.
//
// The first run executes as usual. Storages that it makes are the recording's own; any other that
// it touches is *captured*, and a replay reads and writes its contents of that moment.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "launch/dispatch.h"
#include "launch/workspace.h"

namespace grilly {

// Whose errors a value takes over in a replay: nobody's, those that one captured storage had
// before it, or those of the whole replay.
struct Lineage {
    Storage* captured = nullptr;
    bool mixed = false;
};

class Recording {
  public:
    explicit Recording(Context& context);
    ~Recording();
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    // The one that this thread's launches go to, if any.
    static Recording* current() { return current_; }
    static std::shared_ptr<Workspace> workspace_for(const Context& context) {
        return current_ != nullptr && &current_->context_ == &context ? current_->workspace_
                                                                      : nullptr;
    }

    // Hides the recording from work that shares no array with it.
    struct Hidden {
        Hidden() : recording(std::exchange(current_, nullptr)) {}
        ~Hidden() { current_ = recording; }
        Hidden(const Hidden&) = delete;
        Hidden& operator=(const Hidden&) = delete;
        Recording* recording;
    };

    // Each launches what is pending first, so that no kernel lies on both sides of the change.
    void resume();
    void pause();
    // Ends the first run. Without `pause` before it, the recording cannot be replayed.
    void finish();
    void replay();

    // Whether the program has dropped an array that the launches read, as `w = w - step` does.
    [[nodiscard]] bool lost_an_input() const;
    [[nodiscard]] bool touches(const Storage& storage, bool by_writing) const;
    [[nodiscard]] bool made(const Storage& storage) const {
        return storage.workspace == workspace_;
    }

    // These are told of each command of the first run.
    void check_device(const Context& context) const;
    void note(const StoragePointer& storage, Use use);
    // Makes `lineage` cover the present contents of a storage that has been noted.
    void descend(Lineage& lineage, const Storage& source);
    // Makes it cover the errors of the whole replay.
    void mix(Lineage& lineage);
    void set_lineage(const Storage& storage, Lineage lineage) {
        touched_.at(&storage).lineage = lineage;
    }
    // Each run of a check has a slot of its own. Returns the cell that holds that slot's address.
    vulkan::Region add_check(Check check, uint64_t slot_address);
    // Hands the launch to the stream, now and in each replay.
    void launch(const vulkan::Launch& given);
    // Uploads bytes to memory that nothing will overwrite.
    vulkan::Region keep(std::span<const std::byte> bytes);
    // Gives `target` these bytes, now and at this point of each replay.
    void initialize(const vulkan::Region& target, std::span<const std::byte> bytes);

  private:
    struct Launch {
        template <typename StreamOrSequence>
        void add_to(StreamOrSequence& target) const {
            target.dispatch({.pipeline = pipeline,
                             .parameters = push_constants,
                             .workgroups = workgroups,
                             .accesses = accesses,
                             .demand = demand});
        }

        PipelinePointer pipeline;
        uint64_t workgroups = 0;
        std::vector<std::byte> push_constants;
        std::vector<vulkan::Access> accesses;
        vulkan::Demand demand;
    };
    struct Command {
        Launch launch;  // without a pipeline for a copy
        vulkan::Region source;
        vulkan::Region target;
        uint64_t size_bytes = 0;
    };
    struct Touch {
        std::weak_ptr<Storage> storage;
        StoragePointer captured;  // keeps its address from being reused
        bool written = false;
        Lineage lineage;
    };

    // Finishes the pipelines, and finds the rates that decide whether one batch will do.
    void prepare_to_encode() const;
    void point_cells_at_new_slots();
    void submit_commands();

    static inline thread_local Recording* current_ = nullptr;

    Context& context_;
    std::shared_ptr<Workspace> workspace_;
    std::vector<Command> commands_;
    // Made by the first replay. Null if the commands need several batches.
    std::optional<std::shared_ptr<const vulkan::Sequence>> encoded_;
    std::map<const Storage*, Touch> touched_;
    std::vector<vulkan::Allocation*> constants_;
    std::vector<Check> checks_;
    std::vector<vulkan::Region> cell_blocks_;
    std::set<Storage*> mixed_in_;  // captured storages whose errors are the whole replay's
};

// Whether this thread is recording, and the storage's host side says nothing of later replays.
// An array on `cpu` is like one of NumPy's, whose contents `grilly.jit` compares before a replay.
inline bool varies_between_replays(const Storage& storage) {
    const Recording* recording = Recording::current();
    return recording != nullptr && !storage.context.is_cpu() &&
           !(recording->made(storage) && storage.host_valid(storage.all_bytes()));
}

// Raises RuntimeError if so, for the host was about to use it.
inline void refuse_if_recording(const Storage& storage) {
    if (varies_between_replays(storage)) {
        engine().hooks.refuse_read();
    }
}

}  // namespace grilly
