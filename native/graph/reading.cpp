// The places at which each kind of pending value reads its operands.
#include "graph/survey.h"

namespace grilly {
namespace {

// D3Q27, the largest usual lattice, has this many components.
constexpr int64_t longest_unrolled_patch = 27;
// Each patch that the kernel cannot decide beforehand costs every element a test and a load.
constexpr int most_tested_patches = 12;

// Whether the layout goes through its elements as the value of its shape does.
bool is_in_c_order(const Layout& layout) {
    int64_t stride = 1;
    for (size_t axis = layout.shape.size(); axis-- > 0;) {
        if (layout.shape[axis] > 1 && layout.strides[axis] != stride) {
            return false;
        }
        stride *= layout.shape[axis];
    }
    return true;
}

bool is_one_element(const Layout& layout) {
    return std::ranges::all_of(layout.strides, [](int64_t stride) { return stride == 0; });
}

}  // namespace

int32_t Survey::find_site(Storage& storage, IndexId place, int64_t evaluations) {
    Expression& expression = *storage.pending;
    if (std::exchange(expression.last_survey, stamp_) != stamp_) {
        expression.visit = static_cast<uint32_t>(visits.size());
        visits.push_back({.storage = &storage});
        waiting_.emplace_back(expression.serial, expression.visit);
        std::ranges::push_heap(waiting_);
    }
    int32_t* next = &visits[expression.visit].first_site;
    while (*next != none && sites[*next].place != place) {
        next = &sites[*next].next;
    }
    if (*next == none) {
        *next = static_cast<int32_t>(sites.size());
        sites.push_back({.visit = expression.visit, .place = place, .evaluations = evaluations});
        return static_cast<int32_t>(sites.size() - 1);
    }
    sites[*next].evaluations = std::max(sites[*next].evaluations, evaluations);
    return *next;
}

void Survey::add_link(const Operand& operand, IndexId place, const Site& reader) {
    Link link{.operand = &operand, .place = place};
    if (const Expression* producer = operand.producer()) {
        link.site = find_site(*operand.view.storage, place, reader.evaluations);
        Visit& visit = visits[producer->visit];
        visit.is_reinterpreted = visit.is_reinterpreted || operand.view.dtype != producer->dtype;
        if (visit.hopeful == nullptr && reader.visit < visits.size()) {
            visit.hopeful = visits[reader.visit].hopeful;
        }
    }
    links.push_back(link);
}

void Survey::read(int32_t at) {
    const Site site = sites[at];
    const Expression& expression = *visits[site.visit].storage->pending;
    const auto first_link = std::ssize(links);
    const auto first_detail = std::ssize(details);
    std::visit([&](const auto& form) { read(site, expression, form); }, expression.form);
    sites[at].links = {.begin = first_link, .end = std::ssize(links)};
    sites[at].details = {.begin = first_detail, .end = std::ssize(details)};
}

const Coordinates& Survey::coordinates_of(const Site& site) {
    const Dims& shape = visits[site.visit].storage->pending->shape;
    if (coordinates_shape_ == nullptr || coordinates_place_ != site.place ||
        *coordinates_shape_ != shape) {
        coordinates_ = space.unravel(Index(space[site.place]), shape);
        coordinates_place_ = site.place;
        coordinates_shape_ = &shape;
    }
    return coordinates_;
}

void Survey::read(const Site& site, const Expression& expression, const Map& /*map*/) {
    for (const Operand& operand : expression.operands) {
        const Layout& layout = operand.view.layout;
        IndexId place = site.place;
        if (operand.kind == Operand::Kind::scalar) {
            // It has no place.
        } else if (is_one_element(layout)) {
            place = space.intern({.constant = layout.offset});
        } else if (!is_in_c_order(layout)) {
            place = space.intern(locate(layout, coordinates_of(site)));
        } else if (layout.offset != 0) {
            place = space.intern(space[site.place].plus(layout.offset));
        }
        add_link(operand, place, site);
    }
}

void Survey::read(const Site& site, const Expression& expression, const Extension& extension) {
    using enum Extension::Edge;
    const Operand& operand = expression.operands.front();
    Coordinates coordinates = coordinates_of(site);
    for (size_t axis = 0; axis < coordinates.size(); ++axis) {
        const Index moved = coordinates[axis].plus(-extension.before[axis]);
        const int64_t extent = operand.view.layout.shape[axis];
        if (extension.edge == wrap) {
            coordinates[axis] = space.wrap(moved, extent);
        } else if (extension.edge == repeat) {
            coordinates[axis] = space.clamp(moved, extent);
        } else {
            coordinates[axis] = space.mirror(moved, extent, extension.edge == symmetric);
        }
    }
    add_link(operand, space.intern(locate(operand.view.layout, coordinates)), site);
}

// No kernel branches on a patch. Outside its box the piece is read at the nearest place inside,
// and that value goes unused.
void Survey::read(const Site& site, const Expression& expression, const Patch& patch) {
    const Operand& base = expression.operands[0];
    const Operand& piece = expression.operands[1];
    const Dims& extents = piece.view.layout.shape;
    Coordinates coordinates = coordinates_of(site);
    for (size_t axis = 0; axis < coordinates.size(); ++axis) {
        coordinates[axis].constant -= patch.corner[axis];
        if (!space.range(coordinates[axis]).overlaps({.begin = 0, .end = extents[axis]})) {
            add_link(base, site.place, site);
            return;
        }
    }
    const size_t first_detail = details.size();
    for (size_t axis = 0; axis < coordinates.size(); ++axis) {
        if (Span{.begin = 0, .end = extents[axis]}.contains(space.range(coordinates[axis]))) {
            continue;
        }
        if (const std::optional<size_t> variable = coordinates[axis].lone_variable()) {
            ask_to_unroll(*variable, longest_unrolled_patch);
        }
        if (!base.view.storage->is_untouched()) {
            details.push_back({.id = space.intern(coordinates[axis]), .extent = extents[axis]});
        }
        coordinates[axis] = space.clamp(coordinates[axis], extents[axis]);
    }
    add_link(piece, space.intern(locate(piece.view.layout, coordinates)), site);
    if (details.size() == first_detail) {
        return;
    }
    add_link(base, site.place, site);
    if (patch.length > most_tested_patches && base.producer() != nullptr) {
        block(*base.view.storage);
    }
}

void Survey::read(const Site& site, const Expression& expression, const Gather& gather) {
    const Operand& array = expression.operands.front();
    const Coordinates own = coordinates_of(site);
    Coordinates coordinates;
    auto indices = expression.operands.begin();
    for (size_t axis = 0; axis < gather.axes.size(); ++axis) {
        if (gather.axes[axis] >= 0) {
            coordinates.push_back(own[gather.axes[axis]]);
            continue;
        }
        ++indices;
        add_link(*indices, space.intern(locate(indices->view.layout, own)), site);
        const int64_t extent = array.view.layout.shape[axis];
        const size_t variable = space.add_pick(extent);
        details.push_back({.id = static_cast<uint32_t>(variable)});
        coordinates.push_back(extent > 1 ? Index::of(variable) : Index{});
    }
    add_link(array, space.intern(locate(array.view.layout, coordinates)), site);
}

void Survey::read(const Site& /*site*/, const Expression& expression, const Fold& fold) {
    const Operand& operand = expression.operands.front();
    const std::span<const int64_t> shape = operand.view.layout.shape;
    Index along;
    int64_t stride = 1;
    for (size_t at = reduced_.size(); at-- > 0;) {
        along.add_step(reduced_[at], stride);
        stride *= space.variables[reduced_[at]].extent;
    }
    Index place{.constant = operand.view.layout.offset};
    if (is_in_c_order(operand.view.layout)) {
        place.add(space[line_], walk->extent);
        place.add(along, 1);
    } else {
        Coordinates coordinates = space.unravel(Index(space[line_]), shape.first(fold.kept_axes));
        for (Index& coordinate : space.unravel(along, shape.subspan(fold.kept_axes))) {
            coordinates.push_back(std::move(coordinate));
        }
        place = locate(operand.view.layout, coordinates);
    }
    add_link(operand, space.intern(std::move(place)),
             {.visit = UINT32_MAX, .evaluations = count_points(axes)});
}

// Its own kernel reads the operands.
void Survey::read(const Site& /*site*/, const Expression& /*expression*/,
                  const Product& /*product*/) {}

}  // namespace grilly
