#include "host/grid.h"

namespace grilly::strided {
namespace {

// A shorter row fills no vector, and is better walked across.
constexpr int64_t shortest_row = 4;

void run_planes(PlaneLoop loop, Pointers first, size_t count, std::span<const Axis> axes) {
    if (axes.size() == 2) {
        loop(first, axes[0], axes[1]);
        return;
    }
    for (int64_t turn = 0; turn < axes.back().extent; ++turn) {
        Pointers plane = first;
        for (size_t index = 0; index < count; ++index) {
            plane[index] += turn * axes.back().step_bytes[index];
        }
        run_planes(loop, plane, count, axes.first(axes.size() - 1));
    }
}

}  // namespace

Grid::Grid(const Layout& target) {
    const size_t count = target.shape.size();
    const auto spacing = [&](size_t from_last) {
        return std::abs(target.strides[count - 1 - from_last]);
    };
    for (size_t from_last = 0; from_last < count; ++from_last) {
        const int64_t extent = target.shape[count - 1 - from_last];
        if (extent == 1) {
            continue;
        }
        size_t place = rank_++;
        for (; place > 0 && spacing(from_last) < spacing(from_last_[place - 1]); --place) {
            from_last_[place] = from_last_[place - 1];
            extents_[place] = extents_[place - 1];
        }
        from_last_[place] = from_last;
        extents_[place] = extent;
        size_ *= extent;
    }
}

void Grid::follow(Track& track, const Layout& layout) const {
    const size_t count = layout.shape.size();
    for (size_t place = 0; place < rank_; ++place) {
        const size_t axis = count - 1 - from_last_[place];
        const bool moves = from_last_[place] < count && layout.shape[axis] > 1;
        track.step_bytes[place] = moves ? layout.strides[axis] * track.item_bytes : 0;
    }
}

void Grid::lay_out(Track& track, int64_t step_bytes) const {
    for (size_t place = 0; place < rank_; ++place) {
        track.step_bytes[place] = step_bytes;
        step_bytes *= extents_[place];
    }
}

std::optional<int64_t> Grid::even_step(const Track& track) const {
    for (size_t place = 1; place < rank_; ++place) {
        if (track.step_bytes[place] != track.step_bytes[place - 1] * extents_[place - 1]) {
            return std::nullopt;
        }
    }
    return rank_ == 0 ? track.item_bytes : track.step_bytes[0];
}

Span Grid::addresses(const Track& track) const {
    const auto first = reinterpret_cast<intptr_t>(track.first);
    Span span{.begin = first, .end = first + track.item_bytes};
    for (size_t place = 0; place < rank_; ++place) {
        const int64_t reach = (extents_[place] - 1) * track.step_bytes[place];
        span.begin += std::min<int64_t>(reach, 0);
        span.end += std::max<int64_t>(reach, 0);
    }
    return span;
}

// Arrays on `cpu` can share memory without sharing a storage, so this compares addresses.
bool Grid::disturbs(const Track& target, const Track& input) const {
    if (target.first != input.first || target.item_bytes != input.item_bytes) {
        return addresses(target).overlaps(addresses(input));
    }
    // The same elements are safe, unless the target comes back to some of them.
    int64_t reach = target.item_bytes;
    for (size_t place = 0; place < rank_; ++place) {
        const int64_t step = target.step_bytes[place];
        if (step != input.step_bytes[place] || std::abs(step) < reach) {
            return true;
        }
        reach += (extents_[place] - 1) * std::abs(step);
    }
    return false;
}

void Grid::run(PlaneLoop loop, std::span<const Track> tracks) const {
    Pointers first{};
    for (size_t index = 0; index < tracks.size(); ++index) {
        first[index] = tracks[index].first;
    }
    std::array<Axis, most_axes> axes;
    axes[0] = lone_axis;
    axes[1] = lone_axis;
    size_t count = 0;
    for (size_t place = 0; place < rank_; ++place) {
        const auto runs_on = [&](const Track& track) {
            return track.step_bytes[place] == track.step_bytes[place - 1] * extents_[place - 1];
        };
        if (place > 0 && std::ranges::all_of(tracks, runs_on)) {
            axes[count - 1].extent *= extents_[place];
            continue;
        }
        axes[count].extent = extents_[place];
        for (size_t index = 0; index < tracks.size(); ++index) {
            axes[count].step_bytes[index] = tracks[index].step_bytes[place];
        }
        ++count;
    }
    if (axes[0].extent < std::min(shortest_row, axes[1].extent)) {
        std::swap(axes[0], axes[1]);
    }
    run_planes(loop, first, tracks.size(), std::span(axes).first(std::max<size_t>(count, 2)));
}

}  // namespace grilly::strided
