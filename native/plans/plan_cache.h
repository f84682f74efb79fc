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
        if (plan_ && plan_->is_stale()) {
            const Planned dropped = std::exchange(*this, {});
        }
        if (const std::shared_ptr<const Plan> plan = plan_) {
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
class PlanCache {
  public:
    // Empties every cache.
    static void forget_all();

    PlanCache() = default;
    ~PlanCache();
    PlanCache(const PlanCache&) = delete;
    PlanCache& operator=(const PlanCache&) = delete;

    // A cache has entries of one type.
    template <typename Entry>
    std::shared_ptr<Entry> entry_for(const CallKey& key) {
        if (const auto found = entries_.find(key.bytes); found != entries_.end()) {
            return std::static_pointer_cast<Entry>(found->second.entry);
        }
        auto entry = std::make_shared<Entry>();
        add(key, entry);
        return entry;
    }

    [[nodiscard]] size_t size() const { return entries_.size(); }

  private:
    struct Kept {
        std::shared_ptr<void> entry;
        std::vector<py::object> named;
    };
    using Entries = std::unordered_map<std::string, Kept>;

    void add(const CallKey& key, std::shared_ptr<void> entry);

    Entries entries_;
    size_t key_bytes_ = 0;
};

}  // namespace grilly
