// How a pass of a Stockham transform reads and writes an (outer, points, inner) array.
//
// Earlier passes have left transforms of `done` points, and this one joins them ROWS at a time.
// A column is the ROWS elements of one such join, and a workgroup takes 2^COLUMN_BITS neighbouring
// columns. A short axis takes one pass, in which a column is a whole line. The source has any
// strides; the result is C-ordered.
//
// The includer defines those two and OPTIONS, as constants or as the parameters of the same names.
// It defines ROW as the row of element i in the batch from `first_row` on, and ROW_EXISTS as false
// if that had to be clamped.

#include "fft/roots.glsl"

parameters {
    Input source;
    Output result;
    Input twiddles;
    Input places;
    Input source_factors;
    Input result_factors;
    uint64_t unit;
    uint64_t scale;
    uint unit_rest;
    uint options;
    uint rows;
    uint radices;
    uint column_bits;
    Index columns;
    Divisor inner;
    Divisor done;
    Divisor groups;
    Index outer_stride;
    Index point_stride;
    Index inner_stride;
    Index source_points;
    Index result_points;
    Index signal_points;
};

// The bits of `options`, which grilly/_ops/fft/passes.py describes.
const uint REAL_SOURCE = 1;
const uint HALF_SOURCE = 2;
const uint SWAP_SOURCE = 4;
const uint LOAD_ALONG = 8;
const uint SOURCE_FACTORS = 16;
const uint SHORT_SOURCE = 32;
const uint REAL_RESULT = 64;
const uint HALF_RESULT = 128;
const uint SWAP_RESULT = 256;
const uint STORE_ALONG = 512;
const uint RESULT_FACTORS = 1024;
const uint SHORT_RESULT = 2048;
const uint JOINS = 4096;

// Widening through an unsigned type tells the compiler that the high word is zero.
#if WIDE_INDEX
#define UNSIGNED uint64_t
#else
#define UNSIGNED uint
#endif

bool has(uint option) { return (OPTIONS & option) != 0u; }

// An invocation moves rows `lane`, `lane + lanes` and so on of one column. In the last tile, a
// column that does not exist is loaded as a copy of the last that does, and is not stored.
struct Share {
    uint column;
    uint lane;
    uint lanes;
    bool exists;
    Index outer;
    Index group;
    Index frequency;
    Index inner;
};

// Neighbouring invocations go along a column or across the columns, whichever is contiguous.
Share share_of(bool along) {
    uint id = gl_LocalInvocationID.x;
    Share share;
    share.lanes = uint(WORKGROUP_SIZE) >> COLUMN_BITS;
    share.column = along ? id >> findMSB(share.lanes) : id & ((1u << COLUMN_BITS) - 1u);
    share.lane = along ? id & (share.lanes - 1u) : id >> COLUMN_BITS;
    Index rest = (workgroup_index() << COLUMN_BITS) + Index(share.column);
    share.exists = rest < p.columns;
    rest = min(rest, p.columns - 1);
    share.inner = split_off(rest, p.inner);
    share.frequency = split_off(rest, p.done);
    share.group = split_off(rest, p.groups);
    share.outer = rest;
    return share;
}

// The spectrum of a real signal is real at these points.
bool is_own_mirror(Index point) { return point == 0 || point == p.signal_points - point; }

// Rows move in batches, with the options tested outside the unrolled loops. Loads are clamped
// rather than skipped, so that no branch keeps those of a batch from being in flight together.
#define FOR_BATCH(SIZE) [[unroll]] for (uint i = 0; i < SIZE; i++)
#define POINT (first_point + Index(ROW) * step)

void load_rows(Share share, uint first_row, out T v[LOAD_BATCH]) {
    Index base = share.outer * p.outer_stride + share.inner * p.inner_stride;
    Index first_point = share.group * p.done.value + share.frequency;
    Index step = p.groups.value * p.done.value;
    Index last = p.source_points - 1;

    if (has(REAL_SOURCE)) {
        FOR_BATCH(LOAD_BATCH) {
            T_REAL value = REAL_load(p.source, base + min(POINT, last) * p.point_stride);
            v[i] = T(POINT <= last ? value : T_REAL(0), 0);
        }
    } else if (has(HALF_SOURCE)) {
        FOR_BATCH(LOAD_BATCH) {
            Index mirror = p.signal_points - POINT;
            Index held = mirror > 0 ? min(POINT, mirror) : LARGEST_INDEX;
            T value = T_load(p.source, base + min(held, last) * p.point_stride);
            value.y = POINT > mirror ? -value.y : value.y;
            value.y = is_own_mirror(POINT) ? T_REAL(0) : value.y;
            v[i] = held <= last ? value : T(0);
        }
    } else if (has(SHORT_SOURCE)) {
        FOR_BATCH(LOAD_BATCH) {
            T value = T_load(p.source, base + min(POINT, last) * p.point_stride);
            v[i] = POINT <= last ? value : T(0);
        }
    } else {
        Index first = base + first_point * p.point_stride;
        FOR_BATCH(LOAD_BATCH) v[i] = T_load(p.source, first + Index(ROW) * (step * p.point_stride));
    }
    if (has(SWAP_SOURCE)) {
        FOR_BATCH(LOAD_BATCH) v[i] = v[i].yx;
    }
    if (has(SOURCE_FACTORS)) {
        FOR_BATCH(LOAD_BATCH) {
            v[i] = times(v[i], T_load(p.source_factors, min(POINT, p.signal_points - 1)));
        }
    }
    if (has(JOINS)) {
        FOR_BATCH(LOAD_BATCH) {
            uint64_t power = UNSIGNED(share.frequency) * UNSIGNED(ROW);
            v[i] = times(v[i], root_of_unity(power, p.unit, p.unit_rest));
        }
    }
}

bool is_wanted(Index point) { return !has(SHORT_RESULT) || point < p.result_points; }

void store_rows(Share share, uint first_row, T v[STORE_BATCH]) {
    Index base = share.outer * p.result_points * p.inner.value + share.inner;
    Index step = p.done.value;
    Index first_point = share.group * step * Index(ROWS) + share.frequency;

    FOR_BATCH(STORE_BATCH) v[i] *= real_parameter(p.scale);
    if (has(RESULT_FACTORS)) {
        FOR_BATCH(STORE_BATCH) {
            v[i] = times(v[i], T_load(p.result_factors, min(POINT, p.result_points - 1)));
        }
    }
    if (has(SWAP_RESULT)) {
        FOR_BATCH(STORE_BATCH) v[i] = v[i].yx;
    }
    if (has(HALF_RESULT)) {
        FOR_BATCH(STORE_BATCH) v[i].y = is_own_mirror(POINT) ? T_REAL(0) : v[i].y;
    }
    Index first = base + first_point * p.inner.value;
    Index row_stride = step * p.inner.value;
    if (has(REAL_RESULT)) {
        FOR_BATCH(STORE_BATCH) if (ROW_EXISTS && is_wanted(POINT)) {
            REAL_store(p.result, first + Index(ROW) * row_stride, v[i].x);
        }
    } else {
        FOR_BATCH(STORE_BATCH) if (ROW_EXISTS && is_wanted(POINT)) {
            T_store(p.result, first + Index(ROW) * row_stride, v[i]);
        }
    }
}
