// Marks where a run of equal elements starts in a contiguous array of `extent`, and marks the
// array's end too. An invocation writes four marks.

parameters {
    Input sorted;
    Output marks;
    uint64_t infinity;
    uint64_t flip;
    Index extent;
};

#include "sort/compare.glsl"

void main() {
    Index first = 4 * invocation_index();
    if (first > p.extent) {
        return;
    }
    Rank ranks[5];
    [[unroll]] for (int item = 0; item < 5; ++item) {
        Index at = clamp(first + item - 1, Index(0), p.extent - 1);
        ranks[item] = rank_of(FETCHED_load(p.sorted, at));
    }
    uint marks[4];
    [[unroll]] for (int item = 0; item < 4; ++item) {
        bool is_edge = first + item == 0 || first + item == p.extent;
        marks[item] = uint(is_edge || !equals(ranks[item], ranks[item + 1]));
    }
    if (first + 3 <= p.extent) {
        store_quad_bits1(address_of(p.marks, first, 1), marks[0], marks[1], marks[2], marks[3]);
        return;
    }
    [[unroll]] for (int item = 0; item < 3; ++item) {
        if (first + item <= p.extent) {
            store_bits1(address_of(p.marks, first + item, 1), marks[item]);
        }
    }
}
