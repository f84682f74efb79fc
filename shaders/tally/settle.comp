// Adds the totals that tally/tally.comp left in `table` to the matrix `target`, a bin to an
// invocation. An element without terms is not touched.

parameters {
    InOut target;
    Input table;
    Input marks;
    Index bins;
    Index row_stride;
    Index column_stride;
    Divisor columns;
};

#if FETCHED_IS_FLOAT
#include "tally/fixed_point.glsl"
#endif

void main() {
    Index bin = invocation_index();
    if (bin >= p.bins) {
        return;
    }
#if FETCHED_IS_FLOAT
    uint mark = load_bits4(address_of(p.marks, bin, 4));
    FETCHED total = from_fixed(Words4(address_of(p.table, bin, 16)).value, mark);
    bool changes = mark != 0;
#else
    FETCHED total = FETCHED(TOTAL_load(p.table, bin));
    bool changes = total != 0;
#endif
    if (changes) {
        Index column = split_off(bin, p.columns);
        Index place = bin * p.row_stride + column * p.column_stride;
        TARGET held = TARGET_load(p.target, place);
        FETCHED joined = FROM_HELD + total;
        TARGET_store(p.target, place, FROM_JOINED);
    }
}
