// Which of the values that a kernel inlines it also stores.
#include "graph/costs.h"
#include "graph/survey.h"

namespace grilly {
namespace {

constexpr int most_stored = 24;
// A named value that has not been used twice is stored on the guess that it will be, if it is one
// of the last few in use. The many names of a long formula stay pending, and cost nothing.
constexpr int most_guesses = 8;
constexpr uint64_t most_idle_serials = 100;
constexpr uint64_t guessed_share_of_limit = 8;

bool was_used_lately(const Storage& storage) {
    uint64_t last_use = storage.pending->serial;
    for (const Storage::Reader& reader : storage.readers) {
        last_use = std::max(last_use, reader.storage->pending->serial);
    }
    return latest_serial() - last_use <= most_idle_serials;
}

}  // namespace

const Survey::Visit* Survey::find_visit(const Storage& storage) const {
    return storage.pending->last_survey == stamp_ ? &visits[storage.pending->visit] : nullptr;
}

bool Survey::is_last_to_read(const Storage& storage) const {
    const size_t own = storage.pending && storage.pending->unchecked ? 1 : 0;
    return storage.arrays == 0 &&
           std::cmp_equal(storage.weak_from_this().use_count(), storage.readers.size() + own) &&
           std::ranges::all_of(storage.readers, [&](const Storage::Reader& reader) {
               const Visit* visit = find_visit(*reader.storage);
               return reader.storage == request_.finished || (visit != nullptr && visit->lets_go);
           });
}

Survey::Wish Survey::wish_to_store(const Visit& visit, bool lingers) const {
    const Storage& storage = *visit.storage;
    const Expression& expression = *storage.pending;
    if (visit.is_root) {
        return Wish::must;
    }
    if (!lingers) {
        return Wish::no;
    }
    // These would be dear to repeat, or would report a bad index twice.
    if (expression.as<Fold>() != nullptr || expression.as<Product>() != nullptr ||
        expression.unchecked) {
        return Wish::must;
    }
    const bool is_awaited =
        std::ranges::any_of(storage.readers, [&](const Storage::Reader& reader) {
            return reader.storage != request_.finished && find_visit(*reader.storage) == nullptr &&
                   !reader.storage->pending->was_inlined;
        });
    // A value that is wanted a second time will probably be wanted a third.
    const bool is_wanted = expression.is_due || expression.was_inlined || is_awaited;
    const uint64_t most_bytes = storage.context.allocator().limit_bytes / guessed_share_of_limit;
    if (!is_wanted &&
        (storage.arrays == 0 || &storage == request_.argument ||
         std::cmp_greater(storage.size_bytes, most_bytes) || !was_used_lately(storage))) {
        return Wish::no;
    }
    if (Estimate(storage).is_free) {
        return expression.is_due ? Wish::maybe : Wish::no;
    }
    return is_wanted ? Wish::yes : Wish::maybe;
}

// Sites at which the kernel computes each element of the value, and only once. There is one, or
// one for each place along an axis that an invocation takes whole.
Vector<Survey::Output> Survey::find_cover(const Visit& visit) const {
    const Expression& expression = *visit.storage->pending;
    if (expression.as<Fold>() != nullptr) {
        return {{.site = visit.first_site, .is_per_line = true}};
    }
    for (int32_t site = visit.first_site; site != none; site = sites[site].next) {
        const Index& place = space[sites[site].place];
        const auto walks = [&](const Dims& variables) {
            const auto is_used = [](int64_t step) { return step != 0; };
            return std::cmp_equal(std::ranges::count_if(place.steps, is_used), variables.size()) &&
                   std::ranges::all_of(variables, [&](int64_t at) { return place.step(at) != 0; });
        };
        const bool is_per_line = !walks(axes);
        if (is_per_line && !(walk && walk->splits == 1 && walks(kept_))) {
            continue;
        }
        Layout layout;
        for (const int64_t axis : is_per_line ? kept_ : axes) {
            layout.shape.push_back(space.variables[axis].extent);
            layout.strides.push_back(place.step(axis));
        }
        const int64_t size = Layout{.shape = expression.shape}.size();
        Vector<Output> cover{{.site = site, .is_per_line = is_per_line}};
        for (int32_t other = sites[site].next; other != none && layout.size() < size;
             other = sites[other].next) {
            if (space[sites[other].place].has_steps_of(place)) {
                cover.push_back({.site = other, .is_per_line = is_per_line});
            }
        }
        const auto start_of = [&](const Output& one) {
            return space[sites[one.site].place].constant;
        };
        std::ranges::sort(cover, {}, start_of);
        const int64_t stride = cover.size() > 1 ? start_of(cover[1]) - start_of(cover[0]) : 0;
        layout.shape.push_back(std::ssize(cover));
        layout.strides.push_back(stride);
        const auto is_uneven = [&](const Output& left, const Output& right) {
            return start_of(right) - start_of(left) != stride;
        };
        if (layout.size() == size && layout.is_dense() &&
            std::ranges::adjacent_find(cover, is_uneven) == cover.end()) {
            return cover;
        }
    }
    return {};
}

void Survey::choose_outputs() {
    int stored = 0;
    int guesses = 0;
    for (const uint32_t at : inlined) {
        Visit& visit = visits[at];
        const Expression& expression = *visit.storage->pending;
        const bool lingers = visit.storage != request_.finished && !is_last_to_read(*visit.storage);
        Wish wish = wish_to_store(visit, lingers);
        if ((wish == Wish::maybe && !expression.is_due && guesses == most_guesses) ||
            (wish != Wish::must && stored >= most_stored)) {
            wish = Wish::no;
        }
        visit.lets_go = !lingers;
        if (wish == Wish::no && !expression.unchecked) {
            continue;
        }
        const Vector<Output> cover = request_.is_fetched ? Vector<Output>{} : find_cover(visit);
        // A gather must check all of its indices, even if it is not stored.
        if (cover.empty() && (wish != Wish::maybe || expression.unchecked)) {
            block(*visit.storage);
            visit.lets_go = true;
        } else if (!cover.empty() && wish != Wish::no) {
            outputs.insert(outputs.end(), cover.begin(), cover.end());
            visit.is_stored = visit.lets_go = true;
            ++stored;
            guesses += wish == Wish::maybe && !expression.is_due ? 1 : 0;
        }
    }
}

}  // namespace grilly
