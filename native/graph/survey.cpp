#include "graph/survey.h"

#include "graph/costs.h"

namespace grilly {
namespace {

// An elementwise kernel takes any backlog whole. Other kernels repeat their program several times.
constexpr int most_elementwise_bulk = 2560;
constexpr int most_repeated_bulk = 256;
constexpr int most_epilogue_bulk = 24;
// Moves add no arithmetic, but each may add a division to an index.
constexpr size_t most_variables = 128;
// A walk of few workgroups leaves most of a GPU idle while each invocation takes its elements in
// turn. Beyond this much for one of them, an elementwise kernel is quicker even with its launch.
constexpr int64_t fewest_busy_workgroups = 512;
constexpr int64_t walk_invocations = 128;
constexpr int64_t most_serial_work = 2048;
constexpr int most_light_bulk = 24;
// In additions, for a desktop's watchdog; as in grilly/_ops/pieces.py.
constexpr int64_t most_work = int64_t{1} << 39;
// Of one invocation's totals, which pass through shared memory.
constexpr int64_t most_fold_bytes = 64;
constexpr int64_t longest_unrolled_broadcast = 12;
// Unrolling must leave this many invocations.
constexpr int64_t fewest_unrolled_points = 256;

// The roots' shape. That of a fold is its kept axes, since its result may have partial sums.
Dims shape_of(const Request& request) {
    if (request.source != nullptr) {
        return request.source->view.layout.shape;
    }
    const Expression& root = *request.roots.front()->pending;
    const Fold* fold = root.as<Fold>();
    if (fold == nullptr) {
        return root.shape;
    }
    Dims kept;
    for (size_t axis = 0; axis < fold->kept_axes; ++axis) {
        kept.push_back(root.operands.front().view.layout.shape[axis]);
    }
    return kept;
}

}  // namespace

Survey::Survey(const Request& request) : request_(request), may_unroll_(request.source == nullptr) {
    constexpr size_t usual = 8;
    visits.reserve(usual);
    sites.reserve(usual);
    links.reserve(2 * usual);
    run();
}

void Survey::run() {
    do {
        start();
        while (!waiting_.empty() && !must_restart_) {
            std::ranges::pop_heap(waiting_);
            const uint32_t visit = waiting_.back().second;
            waiting_.pop_back();
            if (!take(visit) || oldest_serial_ != 0 ||
                (bulk_ <= most_bulk() && space.variables.size() <= most_variables)) {
                continue;
            }
            must_restart_ = true;
            if (unrolled_) {
                unrolled_.reset();
            } else {
                // What is left behind a kernel that repeats its program is better off on its own.
                const bool is_elementwise = !walk && !request_.is_fetched;
                cut_between(is_elementwise ? inlined.size() / 2 : 0, inlined.size() - 1);
            }
        }
    } while (must_restart_);
    if (product != nullptr && (bulk_ > most_epilogue_bulk || has_gather_)) {
        block(*product);
    }
    if (blockers.empty()) {
        choose_outputs();
    }
}

void Survey::start() {
    if (stamp_ != 0) {
        blockers.clear();
        visits.clear();
        inlined.clear();
        sites.clear();
        links.clear();
        details.clear();
        outputs.clear();
        waiting_.clear();
        widths_.clear();
        space = {};
        axes = kept_ = reduced_ = {};
        walk = nullptr;
        product = nullptr;
        coordinates_shape_ = nullptr;
        fold_bytes_ = bulk_ = line_bulk_ = 0;
        has_gather_ = must_restart_ = false;
    }
    stamp_ = new_stamp();

    const Layout layout = request_.source != nullptr ? request_.source->view.layout
                                                     : Layout::contiguous(shape_of(request_));
    Index place{.constant = layout.offset};
    int64_t parts = 1;
    int64_t part_stride = 0;
    for (size_t axis = 0, long_axes = 0; axis < layout.shape.size(); ++axis) {
        if (layout.shape[axis] == 1) {
            continue;
        }
        if (unrolled_ == long_axes++) {
            parts = layout.shape[axis];
            part_stride = layout.strides[axis];
        } else {
            axes.push_back(static_cast<int64_t>(space.add_axis(layout.shape[axis])));
            place.add_step(axes.back(), layout.strides[axis]);
        }
    }
    const int64_t points = count_points(axes);
    if (request_.source != nullptr) {
        add_link(*request_.source, space.intern(place),
                 {.visit = UINT32_MAX, .evaluations = points});
    }
    for (const StoragePointer& root : request_.roots) {
        for (int64_t part = 0; part < parts; ++part) {
            find_site(*root, space.intern(place.plus(part * part_stride)), points);
        }
        visits.back().is_root = true;
    }
}

bool Survey::take(uint32_t visit) {
    Storage& storage = *visits[visit].storage;
    if (!admits(visit)) {
        // A small value is stored with its fold's result, by that fold's kernel.
        Storage* hopeful = storage.pending->as<Fold>() != nullptr ? visits[visit].hopeful : nullptr;
        block(hopeful != nullptr ? *hopeful : storage);
        return false;
    }
    for (int32_t site = visits[visit].first_site; site != none; site = sites[site].next) {
        read(site);
        bulk_ += bulk_of(*storage.pending);
    }
    inlined.push_back(visit);
    widths_.push_back(waiting_.size());
    return true;
}

bool Survey::admits(uint32_t visit) {
    const Visit& found = visits[visit];
    const Expression& expression = *found.storage->pending;
    if (found.is_reinterpreted || (expression.serial < oldest_serial_ &&
                                   (found.is_root || !Estimate(*found.storage).is_free))) {
        return false;
    }
    const bool is_read_once = sites[found.first_site].next == none;
    if (expression.as<Fold>() != nullptr) {
        return is_read_once && adopt_fold(found);
    }
    if (expression.as<Product>() != nullptr) {
        return is_read_once && adopt_product(found);
    }
    if (const Patch* patch = expression.as<Patch>(); patch != nullptr && patch->is_small_edit()) {
        return false;
    }
    if (expression.as<Gather>() != nullptr && request_.is_fetched) {
        return false;
    }
    has_gather_ = has_gather_ || expression.as<Gather>() != nullptr;
    return is_worth_inlining(visit);
}

bool Survey::is_worth_inlining(uint32_t visit) {
    Storage& storage = *visits[visit].storage;
    const Site& first = sites[visits[visit].first_site];
    const int64_t size = storage.size_bytes / storage.pending->dtype.item_bytes();
    if (first.next == none && first.evaluations <= size) {
        return true;
    }
    double evaluations = 0;
    for (int32_t site = visits[visit].first_site; site != none; site = sites[site].next) {
        evaluations += static_cast<double>(sites[site].evaluations) / static_cast<double>(size);
    }
    const Estimate estimate(storage);
    if (estimate.has_fold && first.next == none && evaluations >= 2) {
        if (visits[visit].hopeful == nullptr) {
            visits[visit].hopeful = &storage;
        }
        return true;
    }
    if (!estimate.repays_storing(evaluations)) {
        return true;
    }
    // Along a short axis that an invocation takes whole, a broadcast repeats nothing.
    for (const int64_t axis : axes) {
        const int64_t extent = space.variables[axis].extent;
        if (first.next == none && space[first.place].step(axis) == 0 &&
            first.evaluations <= size * extent) {
            ask_to_unroll(axis, longest_unrolled_broadcast);
        }
    }
    return false;
}

// The axes over which `place` counts from zero to `size`, the outermost first.
std::optional<Dims> Survey::axes_along(IndexId place, int64_t size) const {
    const Index& index = space[place];
    Dims order;
    for (size_t variable = 0; variable < index.steps.size(); ++variable) {
        if (index.steps[variable] != 0) {
            order.push_back(static_cast<int64_t>(variable));
        }
    }
    std::ranges::sort(order, std::greater{}, [&](int64_t axis) { return index.step(axis); });
    int64_t reached = 1;
    for (size_t at = order.size(); at-- > 0;) {
        const Variable& variable = space.variables[order[at]];
        if (variable.kind != Variable::Kind::axis || index.step(order[at]) != reached) {
            return std::nullopt;
        }
        reached *= variable.extent;
    }
    return reached == size ? std::optional(order) : std::nullopt;
}

// The first fold gives the kernel its walk. Any other must share that, line for line.
bool Survey::adopt_fold(const Visit& visit) {
    const Expression& expression = *visit.storage->pending;
    const Fold& fold = std::get<Fold>(expression.form);
    const IndexId place = sites[visit.first_site].place;
    const int64_t bytes = std::max<int64_t>(expression.dtype.item_bytes(), 8);
    if (request_.is_fetched || product != nullptr || fold_bytes_ + bytes > most_fold_bytes ||
        (fold.walk->splits > 1 && !visit.is_root)) {
        return false;
    }
    if (walk) {
        const bool fits = *walk == *fold.walk && place == line_;
        fold_bytes_ += fits ? bytes : 0;
        return fits;
    }
    const std::optional<Dims> kept = axes_along(place, fold.walk->outputs);
    if (!kept) {
        return false;
    }
    Dims reduced;
    for (const int64_t axis : axes) {
        if (std::ranges::count(*kept, axis) == 0) {
            reduced.push_back(axis);
        }
    }
    // A write of whole lines could change what a later walk reads.
    if (!reduced.empty() &&
        (request_.source != nullptr || count_points(reduced) != fold.walk->extent ||
         !fold.walk->suits_maps)) {
        return false;
    }
    if (const Dims& shape = expression.operands.front().view.layout.shape; reduced.empty()) {
        line_bulk_ = bulk_;
        for (size_t axis = fold.kept_axes; axis < shape.size(); ++axis) {
            if (shape[axis] > 1) {
                reduced.push_back(static_cast<int64_t>(space.add_axis(shape[axis])));
            }
        }
    }
    walk = fold.walk;
    line_ = place;
    fold_bytes_ = bytes;
    kept_ = *kept;
    reduced_ = reduced;
    axes = walk->by_rows ? kept_ : reduced_;
    for (const int64_t axis : walk->by_rows ? reduced_ : kept_) {
        axes.push_back(axis);
    }
    return true;
}

bool Survey::adopt_product(const Visit& visit) {
    const int64_t size = Layout{.shape = visit.storage->pending->shape}.size();
    const std::optional<Dims> order = axes_along(sites[visit.first_site].place, size);
    if (request_.source != nullptr || walk || product != nullptr || !order ||
        order->size() != axes.size()) {
        return false;
    }
    axes = *order;
    product = visit.storage;
    return true;
}

void Survey::ask_to_unroll(size_t variable, int64_t most_extent) {
    const Variable& axis = space.variables[variable];
    if (may_unroll_ && !walk && product == nullptr && axis.kind == Variable::Kind::axis &&
        axis.extent <= most_extent && count_points(axes) >= axis.extent * fewest_unrolled_points) {
        unrolled_ = variable;
        may_unroll_ = false;
        must_restart_ = true;
    }
}

void Survey::block(Storage& storage) {
    if (std::ranges::count(blockers, &storage) == 0) {
        blockers.push_back(&storage);
    }
}

// Where the fewest values cross, since each is written and read again.
void Survey::cut_between(size_t first, size_t last) {
    size_t best = first;
    for (size_t at = first; at <= last; ++at) {
        best = widths_[at] <= widths_[best] ? at : best;
    }
    oldest_serial_ = visits[inlined[best]].storage->pending->serial;
}

bool Survey::cut_in_two() {
    if (inlined.size() < 2) {
        return false;
    }
    cut_between(inlined.size() / 4, (inlined.size() - 1) * 3 / 4);
    run();
    return true;
}

int64_t Survey::count_points(const Dims& variables) const {
    int64_t points = 1;
    for (const int64_t variable : variables) {
        points *= space.variables[variable].extent;
    }
    return points;
}

int Survey::most_bulk() const {
    if (walk && walk->workgroups < fewest_busy_workgroups) {
        const int64_t each = walk->outputs * walk->extent / (walk->workgroups * walk_invocations);
        const int64_t serial =
            std::max<int64_t>(most_serial_work / std::max<int64_t>(each, 1), most_light_bulk);
        return static_cast<int>(std::min<int64_t>(serial + line_bulk_, most_repeated_bulk));
    }
    if (bulk_ <= most_repeated_bulk || walk || request_.is_fetched) {
        return most_repeated_bulk;
    }
    return static_cast<int>(std::clamp<int64_t>(most_work / count_points(axes), most_repeated_bulk,
                                                most_elementwise_bulk));
}

}  // namespace grilly
