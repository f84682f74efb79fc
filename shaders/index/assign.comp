// Writes the values of the picks that won in index/claim.comp, or nothing if an index was out of
// bounds. The values are a fused source, in which a pick has `inner` neighbouring elements.
//
// An invocation takes one of `count` elements, on RANK axes. One axis runs through the picks or, if
// `by_rows`, through the rows of the target, which then look up their picks and are written in order.

parameters {
#include "index/pick_fields.glsl"
    InOut target;
    Input table;
    Index count;
    Index slots;
    Index row_stride;
    Index inner;
    uint hash_bits;
    uint by_rows;
    Divisor extents[RANK];
    Index target_strides[RANK];
    Index value_strides[RANK];
    Index line_strides[RANK];
};

#include "index/claims.glsl"

void main() {
    Index at = invocation_index();
    if (at >= p.count || entry(p.slots).value != 0) {
        return;
    }
    Index place = 0;
    Index position = 0;
    Index line = 0;
    [[unroll]] for (int axis = RANK - 1; axis >= 0; --axis) {
        Index along = axis == 0 ? at : split_off(at, p.extents[axis]);
        place += along * p.target_strides[axis];
        position += along * p.value_strides[axis];
        line += along * p.line_strides[axis];
    }
    int64_t row = line;
    uint ticket = uint(line) + 1;
    if (p.by_rows != 0) {
        ticket = entry(line).value;
    } else {
        row = row_of(index_at(line));
        ticket = p.slots == 0 || has_won(row, ticket) ? ticket : 0;
    }
    if (ticket != 0) {
        FETCHED value = fetch(position + Index(ticket - 1) * p.inner);
        FETCHED_store(p.target, place + Index(row - p.bias) * p.row_stride, value);
    }
}
