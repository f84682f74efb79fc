// Looks up the elements of a fused source in a contiguous sorted array by bisection, an element to
// an invocation. Writes either where it belongs (after its equals, if `right`) or whether it is
// there. The sorted array is not empty.

parameters {
    Input sorted;
    Output places;
    Output found;
    uint64_t infinity;
    uint64_t flip;
    Index extent;
    uint right;
};

#include "sort/compare.glsl"

Rank rank_at(Index at) { return rank_of(FETCHED_load(p.sorted, at)); }

bool goes_after(Rank sought, Index at) {
    Rank other = rank_at(at);
    return p.right != 0 ? !precedes(sought, other) : precedes(other, sought);
}

void main() {
    Index at = invocation_index();
    if (at >= p.fused_count) {
        return;
    }
    Rank sought = rank_of(fetch(at));
    // The answer lies between `place` and `place + left`. All invocations take equally many steps.
    Index place = 0;
    for (Index left = p.extent; left > 1; left -= left >> 1) {
        Index middle = place + (left >> 1);
        place = goes_after(sought, middle) ? middle : place;
    }
    place += Index(goes_after(sought, place));
    if (p.places != 0) {
        store_bits8(address_of(p.places, at, 8), uint64_t(place));
    } else {
        bool found = equals(sought, rank_at(min(place, p.extent - 1)));
        store_bits1(address_of(p.found, at, 1), uint(found));
    }
}
