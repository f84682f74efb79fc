// What a function or a primitive remembers for each key.
#pragma once

#include <unordered_map>

#include "plans/planner.h"

namespace grilly {

// A Python function's plan for one key. The first call fills Python's own caches and may be the
// only one, so it is the second that is listened to.
class Planned {
  public:
    // `compute` calls the function, and `rebuild_key` gives the call's key as it is afterwards.
    template <typename Compute, typename RebuildKey>
    py::object call(const CallKey& key, Compute compute, RebuildKey rebuild_key) {
        if (const std::shared_ptr<const Plan> plan = plan_; plan && !plan->is_stale()) {
            ++engine().counters.planned_calls;
            return plan->run(key.arrays);
        }
        if (!std::exchange(was_seen_, true) || is_unplannable_ || Listener::current() != nullptr) {
            return compute();
        }
        Planner planner(key);
        py::object result;
        {
            const Listener::Scope listening(&planner);
            result = compute();
        }
        plan_ = rebuild_key().bytes == key.bytes ? planner.finish(result) : nullptr;
        is_unplannable_ = !plan_;
        return result;
    }

  private:
    std::shared_ptr<const Plan> plan_;
    bool was_seen_ = false;
    bool is_unplannable_ = false;
};

// Needs only the GIL. An entry is shared, since a call may outlast it.
template <typename Entry>
class PlanCache {
  public:
    std::shared_ptr<Entry> entry_for(const CallKey& key) {
        const uint64_t generation = engine().plan_generation;
        if (std::exchange(generation_, generation) != generation) {
            clear();
        }
        if (const auto found = entries_.find(key.bytes); found != entries_.end()) {
            return found->second.entry;
        }
        if (entries_.size() == most_entries) {
            clear();
        }
        const Kept kept{.entry = std::make_shared<Entry>(), .named = key.named_by_address};
        entries_.emplace(key.bytes, kept);
        return kept.entry;
    }

    [[nodiscard]] size_t size() const { return entries_.size(); }

  private:
    static constexpr size_t most_entries = 512;

    struct Kept {
        std::shared_ptr<Entry> entry;
        std::vector<py::object> named;
    };

    // Dropping an entry can run Python code, which must find the map whole.
    void clear() { const auto dropped = std::exchange(entries_, {}); }

    std::unordered_map<std::string, Kept> entries_;
    uint64_t generation_ = 0;
};

}  // namespace grilly
