// One pass of a transform, as columns.glsl describes. A workgroup loads its columns, transforms
// them in shared memory and stores them.
//
// Lengths, radices and the kind of transform are all parameters, so one kernel serves a dtype.

#define OPTIONS p.options
#define ROWS p.rows
#define COLUMN_BITS p.column_bits
#define ROW_EXISTS (first_row + i * share.lanes < ROWS)
#define ROW min(first_row + i * share.lanes, ROWS - 1u)

#include "fft/columns.glsl"
#include "fft/tile.glsl"

void load_tile() {
    Share share = share_of(has(LOAD_ALONG));
    [[dont_unroll]]
    for (uint first_row = share.lane; first_row < ROWS; first_row += LOAD_BATCH * share.lanes) {
        uint places[LOAD_BATCH];
        FOR_BATCH(LOAD_BATCH) places[i] = load_bits4(address_of(p.places, Index(ROW), 4));
        T v[LOAD_BATCH];
        load_rows(share, first_row, v);
        FOR_BATCH(LOAD_BATCH) if (ROW_EXISTS) {
            tile[slot((places[i] << COLUMN_BITS) + share.column)] = v[i];
        }
    }
}

void store_tile() {
    Share share = share_of(has(STORE_ALONG));
    uint rows = share.exists ? ROWS : 0u;
    [[dont_unroll]]
    for (uint first_row = share.lane; first_row < rows; first_row += STORE_BATCH * share.lanes) {
        T v[STORE_BATCH];
        FOR_BATCH(STORE_BATCH) v[i] = tile[slot((ROW << COLUMN_BITS) + share.column)];
        store_rows(share, first_row, v);
    }
}

void main() {
    load_tile();
    transform_tile(ROWS, COLUMN_BITS, p.radices, p.twiddles);
    store_tile();
}
