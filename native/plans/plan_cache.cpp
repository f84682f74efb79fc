#include "plans/plan_cache.h"

#include <unordered_set>

namespace grilly {
namespace {

constexpr size_t most_entries = 512;
constexpr size_t most_key_bytes = size_t{2} << 20;

std::unordered_set<PlanCache*>& filled_caches() {
    static auto* const caches = new std::unordered_set<PlanCache*>;
    return *caches;
}

}  // namespace

// Dropping an entry can run Python code, which must find every cache whole. So that comes last.
void PlanCache::forget_all() {
    std::vector<Entries> dropped;
    for (PlanCache* cache : std::exchange(filled_caches(), {})) {
        dropped.push_back(std::exchange(cache->entries_, {}));
    }
}

PlanCache::~PlanCache() { filled_caches().erase(this); }

void PlanCache::add(const CallKey& key, std::shared_ptr<void> entry) {
    const bool is_full = size() == most_entries || key_bytes_ > most_key_bytes;
    const Entries dropped = is_full ? std::exchange(entries_, {}) : Entries();
    if (entries_.empty()) {
        filled_caches().insert(this);
        key_bytes_ = 0;
    }
    key_bytes_ += key.bytes.size();
    entries_.emplace(key.bytes, Kept{.entry = std::move(entry), .named = key.named_by_address});
}

}  // namespace grilly
