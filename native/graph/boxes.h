// A view as a box of a larger array in C order, which is what a patch writes.
#pragma once

#include "storage/layout.h"

namespace grilly {

struct Box {
    // `source` has the shape of the view that this was found for. The result has `extents`, and
    // gives each element of the box what the view would get.
    [[nodiscard]] Layout align(const Layout& source) const;

    Dims shape;  // of the whole
    Dims corner;
    Dims extents;
    Dims axes;  // of the view, or -1 where it has none
    Dims directions;
};

// `capacity` is the size of the whole. Its shape is `preferred`, if that is given and fits.
std::optional<Box> find_box(const Layout& view, int64_t capacity, const Dims* preferred);

// The part of an array in C order that is such a box.
Layout layout_of_box(const Dims& shape, const Dims& corner, const Dims& extents);

// False only if no element lies in both, as with two columns of a matrix.
bool may_overlap(const Layout& left, const Layout& right);

}  // namespace grilly
