#include "graph/materialize.h"

#include <numeric>

#include "graph/collector.h"
#include "graph/edits.h"
#include "graph/fusion.h"
#include "launch/recording.h"

namespace grilly {
namespace {

using Group = Vector<std::weak_ptr<Storage>>;

constexpr size_t most_roots = 8;
// A bound on the search for values that could share a kernel.
constexpr size_t most_searched = 2048;

const FoldWalk* walk_of(const Storage& pending) {
    const Fold* fold = pending.pending->as<Fold>();
    return fold != nullptr ? fold->walk.get() : nullptr;
}

bool has_own_kernel(const Storage& pending) {
    return pending.pending->as<Product>() != nullptr || is_edited_in_place(pending);
}

bool have_one_domain(const Storage& left, const Storage& right) {
    const FoldWalk* ours = walk_of(left);
    const FoldWalk* theirs = walk_of(right);
    if (ours != nullptr || theirs != nullptr) {
        return ours != nullptr && theirs != nullptr && *ours == *theirs;
    }
    return &left.context == &right.context && left.pending->shape == right.pending->shape &&
           !has_own_kernel(left) && !has_own_kernel(right);
}

// Calls `visit` for what a value is computed from, and goes behind those for which it says so. A
// lone element is left out, as sharing one saves nothing.
template <typename Visit>
void search_behind(const Storage& root, Visit visit) {
    Vector<const Storage*> frontier{&root};
    while (!frontier.empty()) {
        const Expression& expression = *frontier.back()->pending;
        frontier.pop_back();
        for (const Operand& operand : expression.operands) {
            Storage* storage = operand.view.storage.get();
            const bool counts =
                storage != nullptr && expression.as<Product>() == nullptr &&
                (storage->pending || storage->size_bytes > operand.view.dtype.item_bytes());
            if (counts && visit(*storage) && storage->pending) {
                frontier.push_back(storage);
            }
        }
    }
}

// For each value, the first with which it shares something, directly or through others.
Vector<size_t> find_families(std::span<const StoragePointer> values) {
    Vector<size_t> family(values.size());
    std::iota(family.begin(), family.end(), 0);
    const auto head = [&](size_t member) {
        while (family[member] != member) {
            member = family[member] = family[family[member]];
        }
        return member;
    };
    const uint64_t search = new_stamp();
    size_t found = 0;
    for (size_t at = 0; at < values.size() && values.size() > 1; ++at) {
        const auto claim = [&](Storage& storage) {
            if (std::exchange(storage.last_search, search) != search) {
                storage.finder = at;
                return ++found < most_searched;
            }
            const auto [low, high] = std::minmax({head(storage.finder), head(at)});
            family[high] = low;
            return false;
        };
        if (claim(*values[at])) {
            search_behind(*values[at], claim);
        }
    }
    for (size_t at = 0; at < values.size(); ++at) {
        family[at] = head(at);
    }
    return family;
}

// Takes the values newest first, and keeps that order within each group.
Vector<Group> form_groups(Vector<StoragePointer> values) {
    Vector<std::pair<uint64_t, Group>> groups;
    while (!values.empty()) {
        const Storage& first = *values.front();
        Vector<StoragePointer> alike;
        for (StoragePointer& value : values) {
            if (alike.empty() || have_one_domain(first, *value)) {
                alike.push_back(std::move(value));
            }
        }
        std::erase(values, nullptr);
        const Vector<size_t> families = find_families(alike);
        Vector<size_t> open(families.size());
        for (size_t at = 0; at < families.size(); ++at) {
            size_t& group = open[families[at]];
            if (families[at] == at || groups[group].second.size() == most_roots) {
                group = groups.size();
                groups.emplace_back(alike[at]->pending->serial, Group{});
            }
            groups[group].second.push_back(alike[at]);
        }
    }
    // A consumer can take its producer along. Many go in the program's order, in which they free
    // memory as early as the program would have.
    std::ranges::sort(groups, {}, [](const auto& group) { return group.first; });
    if (groups.size() == 2) {
        std::swap(groups.front(), groups.back());
    }
    Vector<Group> ordered;
    ordered.reserve(groups.size());
    for (auto& [serial, group] : groups) {
        ordered.push_back(std::move(group));
    }
    return ordered;
}

void sort_newest_first(Vector<StoragePointer>& values) {
    std::ranges::sort(values, std::greater{},
                      [](const StoragePointer& value) { return value->pending->serial; });
}

// Whether a value waits for no reduction, and so cannot wait for the one that it would join.
bool has_no_fold_behind(const Storage& value) {
    const uint64_t walk = new_stamp();
    size_t searched = 0;
    bool found = false;
    search_behind(value, [&](const Storage& storage) {
        if (!storage.pending || std::exchange(storage.pending->last_walk, walk) == walk) {
            return false;
        }
        found = found || walk_of(storage) != nullptr || ++searched > most_searched;
        return !found;
    });
    return !found;
}

// Adds other reductions that pass over the same data in the same way, up to `most` in all.
Vector<StoragePointer> with_sibling_folds(Vector<StoragePointer> roots, size_t most) {
    const Storage& first = *roots.front();
    const size_t given = roots.size();
    for (Storage* fold : first.context.folds) {
        const auto is_it = [&](const StoragePointer& root) { return root.get() == fold; };
        // Those that are due together were sorted into families then.
        const bool is_sorted_out = first.pending->is_due && fold->pending->is_due;
        if (!is_sorted_out && have_one_domain(first, *fold) && fold->workspace == first.workspace &&
            std::ranges::none_of(roots, is_it) && has_no_fold_behind(*fold)) {
            roots.push_back(fold->shared_from_this());
        }
    }
    if (roots.size() == given) {
        return roots;
    }
    const Vector<size_t> families = find_families(roots);
    size_t kept = given;
    for (size_t at = given; at < families.size(); ++at) {
        if (families[at] < given && kept < most) {
            std::swap(roots[kept++], roots[at]);
        }
    }
    roots.resize(kept);
    sort_newest_first(roots);
    return roots;
}

Blockers try_kernel(std::span<const StoragePointer> roots) {
    Collector collector({.roots = roots});
    if (!collector.blockers) {
        collector.try_launch();
    }
    return std::move(collector.blockers);
}

// A fold that a crowded kernel leaves out would gather the same crowd when its own turn came.
Blockers try_folds(const Vector<StoragePointer>& given) {
    for (size_t most = most_roots;; most /= 2) {
        const Vector<StoragePointer> roots = with_sibling_folds(given, most);
        const auto is_root = [&](const std::weak_ptr<Storage>& blocker) {
            return std::ranges::count(roots, blocker.lock()) > 0;
        };
        Blockers blockers = try_kernel(roots);
        if (roots.size() == given.size() || blockers.singly ||
            std::ranges::none_of(blockers.storages, is_root)) {
            return blockers;
        }
    }
}

Blockers try_group(Vector<StoragePointer> roots) {
    const StoragePointer first = roots.front();
    if (first->pending->as<Product>() != nullptr) {
        launch_product(first, nullptr);
        return {};
    }
    if (is_edited_in_place(*first)) {
        roots.clear();
        return try_edit(first);
    }
    std::erase_if(roots, [&](const StoragePointer& root) { return has_own_kernel(*root); });
    const bool may_have_siblings = walk_of(*first) != nullptr && first->context.folds.size() > 1;
    return may_have_siblings ? try_folds(roots) : try_kernel(roots);
}

Vector<StoragePointer> still_pending(const Group& group) {
    Vector<StoragePointer> values;
    values.reserve(group.size());
    for (const std::weak_ptr<Storage>& member : group) {
        if (StoragePointer value = member.lock(); value && value->pending) {
            values.push_back(std::move(value));
        }
    }
    return values;
}

}  // namespace

void materialize(const StoragePointer& storage) {
    while (storage && storage->pending) {
        try_group({storage}).materialize();
    }
}

void materialize_together(Vector<std::weak_ptr<Storage>> storages) {
    materialize_together(still_pending(std::exchange(storages, {})));
}

void materialize_together(Vector<StoragePointer> storages) {
    std::erase_if(storages, [](const StoragePointer& storage) { return !storage->pending; });
    if (storages.size() < 2) {
        std::ranges::for_each(storages, materialize);
        return;
    }
    sort_newest_first(storages);
    storages.erase(std::ranges::unique(storages).begin(), storages.end());
    for (const StoragePointer& storage : storages) {
        storage->pending->is_due = true;
    }
    for (const Group& group : form_groups(std::move(storages))) {
        for (auto roots = still_pending(group); !roots.empty(); roots = still_pending(group)) {
            try_group(std::move(roots)).materialize();
        }
    }
}

void materialize_readers(Storage& storage) {
    // Computing them can leave a gather behind that nothing reaches.
    for (auto found = referenced_readers(storage); !found.empty();
         found = referenced_readers(storage)) {
        materialize_readers(storage, std::move(found));
    }
}

// If one does not fit on the device, they all read a copy from now on.
void materialize_readers(Storage& storage, Vector<StoragePointer> readers) {
    try {
        materialize_together(std::move(readers));
    } catch (const DoesNotFit&) {
        const StoragePointer original = storage.shared_from_this();
        materialize(original);
        move_readers(storage, duplicate(original));
    }
}

}  // namespace grilly
