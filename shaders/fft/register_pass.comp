// The pass of pass.comp for a tile whose ROWS are a power of two, compiled for one shape.
//
// An invocation holds RADIX rows of one column in registers, evenly spaced. In Stockham's order
// those are the inputs of its butterflies at every stage, and the outputs of the last, so shared
// memory only carries the rows from one stage to the next. The last stage has LAST_RADIX, and at
// least one of RADIX comes before it.

#define LOAD_BATCH RADIX
#define STORE_BATCH RADIX
#define TILE_ELEMENTS (RADIX * WORKGROUP_SIZE)
#define LANES (ROWS / RADIX)
#define ROW_EXISTS true
#define ROW (first_row + i * LANES)

#include "fft/butterflies.glsl"
#include "fft/columns.glsl"
#include "fft/slots.glsl"

// `slot` is linear over exclusive or. Where the two rows share no bit, that leaves one operation
// for each constant `later_rows`.
uint slot_of(uint column, uint row, uint later_rows) {
    return slot((row << COLUMN_BITS) + column) ^ slot(later_rows << COLUMN_BITS);
}

// Prepares row `row` of transform `transform` for the stage that joins transforms of `span` rows.
T twiddled(T value, uint transform, uint span, uint row) {
    uint64_t first = address_of(p.twiddles, int(row), T_BYTES);
    return transform == 0 ? value : times(value, T_load(first, int(transform * span)));
}

// Hands the outputs of the stage that joined transforms of `span` rows to the next stage.
void exchange(inout T v[RADIX], uint span, Share writer, Share reader) {
    uint within = writer.lane % span;
    uint first_row = (writer.lane - within) * RADIX + within;
    FOR_BATCH(RADIX) tile[slot_of(writer.column, first_row, i * span)] = v[i];
    barrier();
    FOR_BATCH(RADIX) v[i] = tile[slot_of(reader.column, reader.lane, i * LANES)];
}

void last_stage(inout T v[RADIX], uint lane) {
    const uint BUTTERFLIES = RADIX / LAST_RADIX;
    [[unroll]] for (uint at = 0; at < BUTTERFLIES; at++) {
        T joined[LAST_RADIX];
        FOR_BATCH(LAST_RADIX) {
            joined[i] = twiddled(v[at + i * BUTTERFLIES], i, ROWS / LAST_RADIX, lane + at * LANES);
        }
        butterfly(joined);
        FOR_BATCH(LAST_RADIX) v[at + i * BUTTERFLIES] = joined[i];
    }
}

void main() {
    T v[RADIX];
    Share loader = share_of(has(LOAD_ALONG));
    load_rows(loader, loader.lane, v);
    butterfly(v);
    Share share = share_of(has(STORE_ALONG));
    exchange(v, 1, loader, share);
    [[unroll]] for (uint span = RADIX; span < ROWS / LAST_RADIX; span *= RADIX) {
        FOR_BATCH(RADIX) v[i] = twiddled(v[i], i, span, share.lane % span);
        butterfly(v);
        barrier();
        exchange(v, span, share, share);
    }
    last_stage(v, share.lane);
    if (share.exists) {
        store_rows(share, share.lane, v);
    }
}
