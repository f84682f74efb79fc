// The distance of each row of A from each row of B. Both are contiguous, with PLANES numbers for a
// feature. A workgroup takes a tile of the result, over one part of the features. It stages slabs of
// both operands in shared memory, and an invocation keeps the sums of OWN_ROWS by OWN_COLUMNS pairs.
//
// With several parts, `result` gets their sums, for join_parts.comp.

parameters {
    Input a;
    Input b;
    Input weights;  // if WEIGHTED
    Output result;
#include "distance/pair_fields.glsl"
    Index part_features;
    Divisor row_tiles;
    Divisor column_tiles;
};

#include "distance/metric.glsl"

const int DOWN = WORKGROUP_SIZE / ACROSS;
const int TILE_ROWS = DOWN * OWN_ROWS;
const int TILE_COLUMNS = ACROSS * OWN_COLUMNS;
const int WIDTH = SLAB * PLANES;
// An odd length spreads neighbouring lines over the banks.
const int LINE = WIDTH | 1;

shared T slab[(TILE_ROWS + TILE_COLUMNS) * LINE];
shared T slab_weights[SLAB];

// Elements past an edge repeat the last, and are not used.
void stage(Input matrix, Index first_row, Index rows, Index feature, int first_line, int lines) {
    Index width = p.features * PLANES;
    [[unroll]] for (int first = 0; first < lines * WIDTH; first += WORKGROUP_SIZE) {
        int at = first + int(gl_LocalInvocationID.x);
        if (first + WORKGROUP_SIZE <= lines * WIDTH || at < lines * WIDTH) {
            Index row = min(first_row + at / WIDTH, rows - 1);
            Index element = row * width + min(feature * PLANES + at % WIDTH, width - 1);
            slab[(first_line + at / WIDTH) * LINE + at % WIDTH] = T_load(matrix, element);
        }
    }
}

T[PLANES] staged(int line, int feature) {
    T planes[PLANES];
    [[unroll]] for (int plane = 0; plane < PLANES; ++plane) {
        planes[plane] = slab[line * LINE + feature * PLANES + plane];
    }
    return planes;
}

void take_feature(inout T s[SUMS], T xs[PLANES], T ys[PLANES], T w) {
    T x = xs[0];
    T y = ys[0];
    T d = x - y;
    STEP;
}

void main() {
    Index part = workgroup_index();
    Index first_column = split_off(part, p.column_tiles) * TILE_COLUMNS;
    Index first_row = split_off(part, p.row_tiles) * TILE_ROWS;
    if (part >= p.parts || (p.is_condensed != 0 && first_row >= first_column + TILE_COLUMNS)) {
        return;
    }
    int own = int(gl_LocalInvocationID.x);
    int down = own / ACROSS;
    int across = own % ACROSS;

    T sums[OWN_ROWS * OWN_COLUMNS][SUMS];
    [[unroll]] for (int pair = 0; pair < OWN_ROWS * OWN_COLUMNS; ++pair) {
        [[unroll]] for (int sum = 0; sum < SUMS; ++sum) {
            sums[pair][sum] = T(0);
        }
    }
    Index end = min((part + 1) * p.part_features, p.features);
    for (Index first = part * p.part_features; first < end; first += SLAB) {
        stage(p.a, first_row, p.rows, first, 0, TILE_ROWS);
        stage(p.b, first_column, p.columns.value, first, TILE_ROWS, TILE_COLUMNS);
#if WEIGHTED
        if (own < SLAB) {
            T w = T_load(p.weights, min(first + own, end - 1));
            slab_weights[own] = WEIGHT;
        }
#endif
        barrier();
        int count = int(min(end - first, Index(SLAB)));
        for (int feature = 0; feature < count; ++feature) {
            T w = WEIGHTED != 0 ? slab_weights[feature] : T(1);
            T ys[OWN_COLUMNS][PLANES];
            [[unroll]] for (int j = 0; j < OWN_COLUMNS; ++j) {
                ys[j] = staged(TILE_ROWS + across + j * ACROSS, feature);
            }
            [[unroll]] for (int i = 0; i < OWN_ROWS; ++i) {
                T xs[PLANES] = staged(down + i * DOWN, feature);
                [[unroll]] for (int j = 0; j < OWN_COLUMNS; ++j) {
                    take_feature(sums[i * OWN_COLUMNS + j], xs, ys[j], w);
                }
            }
        }
        barrier();
    }

    [[unroll]] for (int pair = 0; pair < OWN_ROWS * OWN_COLUMNS; ++pair) {
        Index row = first_row + down + pair / OWN_COLUMNS * DOWN;
        Index column = first_column + across + pair % OWN_COLUMNS * ACROSS;
        if (is_wanted(row, column)) {
#if IN_PARTS
            [[unroll]] for (int sum = 0; sum < SUMS; ++sum) {
                T_store(p.result, partial_at(part, sum, row, column), sums[pair][sum]);
            }
#else
            finish_pair(p.result, row, column, sums[pair]);
#endif
        }
    }
}
