// One pass of a Stockham transform along the middle axis of an (outer, points, inner) array.
//
// Earlier passes have left transforms of `done` points, and this one joins them `rows` at a time.
// A column is the `rows` elements of one such join, and a workgroup loads 2^column_bits
// neighbouring columns, transforms them in shared memory and stores them. A short axis takes one
// pass, in which a column is a whole line. The source has any strides; the result is C-ordered.
//
// Lengths, radices and the kind of transform are all parameters, so one kernel serves a dtype.

#include "fft/tile.glsl"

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

// The bits of `options`, which grilly/_kernels/fft/passes.py describes.
const uint REAL_SOURCE = 1;
const uint HALF_SOURCE = 2;
const uint SWAP_SOURCE = 4;
const uint LOAD_ALONG = 8;
const uint REAL_RESULT = 16;
const uint HALF_RESULT = 32;
const uint SWAP_RESULT = 64;
const uint STORE_ALONG = 128;

// Widening through an unsigned type tells the compiler that the high word is zero.
#if WIDE_INDEX
#define UNSIGNED uint64_t
#else
#define UNSIGNED uint
#endif

bool has(uint option) { return (p.options & option) != 0u; }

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
    share.lanes = uint(WORKGROUP_SIZE) >> p.column_bits;
    share.column = along ? id >> findMSB(share.lanes) : id & ((1u << p.column_bits) - 1u);
    share.lane = along ? id & (share.lanes - 1u) : id >> p.column_bits;
    Index rest = (workgroup_index() << p.column_bits) + Index(share.column);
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
#define ROW_EXISTS (first_row + i * share.lanes < p.rows)
#define ROW min(first_row + i * share.lanes, p.rows - 1u)
#define POINT (first_point + Index(ROW) * step)

void load_tile() {
    Share share = share_of(has(LOAD_ALONG));
    Index base = share.outer * p.outer_stride + share.inner * p.inner_stride;
    Index first_point = share.group * p.done.value + share.frequency;
    Index step = p.groups.value * p.done.value;
    Index last = p.source_points - 1;

    [[dont_unroll]]
    for (uint first_row = share.lane; first_row < p.rows; first_row += LOAD_BATCH * share.lanes) {
        T v[LOAD_BATCH];
        uint places[LOAD_BATCH];
        FOR_BATCH(LOAD_BATCH) places[i] = load_bits4(address_of(p.places, Index(ROW), 4));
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
        } else {
            FOR_BATCH(LOAD_BATCH) {
                v[i] = T_load(p.source, base + min(POINT, last) * p.point_stride);
            }
            if (p.source_points < step * Index(p.rows)) {
                FOR_BATCH(LOAD_BATCH) v[i] = POINT <= last ? v[i] : T(0);
            }
        }
        if (has(SWAP_SOURCE)) {
            FOR_BATCH(LOAD_BATCH) v[i] = v[i].yx;
        }
        if (p.source_factors != 0ul) {
            FOR_BATCH(LOAD_BATCH) {
                v[i] = times(v[i], T_load(p.source_factors, min(POINT, p.signal_points - 1)));
            }
        }
        if (p.done.value > 1) {
            FOR_BATCH(LOAD_BATCH) {
                uint64_t power = UNSIGNED(share.frequency * Index(ROW));
                v[i] = times(v[i], root_of_unity(power, p.unit, p.unit_rest));
            }
        }
        FOR_BATCH(LOAD_BATCH) if (ROW_EXISTS) {
            tile[slot((places[i] << p.column_bits) + share.column)] = v[i];
        }
    }
}

void store_tile() {
    Share share = share_of(has(STORE_ALONG));
    Index base = share.outer * p.result_points * p.inner.value + share.inner;
    Index step = p.done.value;
    Index first_point = share.group * step * Index(p.rows) + share.frequency;
    uint rows = share.exists ? p.rows : 0u;
    T_REAL scale = real_parameter(p.scale);

    [[dont_unroll]]
    for (uint first_row = share.lane; first_row < rows; first_row += STORE_BATCH * share.lanes) {
        T v[STORE_BATCH];
        FOR_BATCH(STORE_BATCH) v[i] = tile[slot((ROW << p.column_bits) + share.column)] * scale;
        if (p.result_factors != 0ul) {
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
        if (has(REAL_RESULT)) {
            FOR_BATCH(STORE_BATCH) if (ROW_EXISTS && POINT < p.result_points) {
                REAL_store(p.result, base + POINT * p.inner.value, v[i].x);
            }
        } else {
            FOR_BATCH(STORE_BATCH) if (ROW_EXISTS && POINT < p.result_points) {
                T_store(p.result, base + POINT * p.inner.value, v[i]);
            }
        }
    }
}

void main() {
    if (workgroup_index() > (p.columns - 1) >> p.column_bits) {
        return;
    }
    load_tile();
    transform_tile(p.rows, p.column_bits, p.radices, p.twiddles);
    store_tile();
}
