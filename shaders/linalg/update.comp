// C -= A B in place, for a short inner axis and any strides; C's rows should be dense. A workgroup
// of 128 invocations updates one tile of C.

#include "linalg/scalar.glsl"

parameters {
    InOut c;
    Input a;
    Input b;
    Index c_strides[3];
    Index a_strides[3];
    Index b_strides[3];
    Index matrices;
    Index rows;
    Index columns;
    Divisor row_tiles;
    Divisor column_tiles;
    int depth;
    int hermitian;  // conjugate B, and skip the tiles above the diagonal
};

const int SIDE = 4;  // of an invocation's square of results
const int ACROSS = TILE_COLUMNS / SIDE;
const int SLAB_DEPTH = 128 / T_BYTES;

shared T a_slab[SLAB_DEPTH][TILE_ROWS + 1];
shared T b_slab[SLAB_DEPTH][TILE_COLUMNS + 1];

// The depth and the outer position of a slab's element, counted along the denser axis first.
ivec2 place_in_slab(int turn, int width, Index depth_stride, Index outer_stride) {
    int at = turn * WORKGROUP_SIZE + int(gl_LocalInvocationID.x);
    return abs(depth_stride) < abs(outer_stride) ? ivec2(at & (SLAB_DEPTH - 1), at / SLAB_DEPTH)
                                                 : ivec2(at / width, at & (width - 1));
}

// Positions past an edge are clamped to it. What comes of them is never used.
#define STAGE(slab, WIDTH, stack, depth_axis, outer_axis, first, extent, conjugated)               \
    [[unroll]] for (int turn = 0; turn < SLAB_DEPTH * WIDTH / WORKGROUP_SIZE; ++turn) {            \
        Index depth_stride = p.stack##_strides[depth_axis];                                        \
        Index outer_stride = p.stack##_strides[outer_axis];                                        \
        ivec2 place = place_in_slab(turn, WIDTH, depth_stride, outer_stride);                      \
        T value = T_load(p.stack, matrix * p.stack##_strides[0] +                                  \
                                      min(done + place.x, p.depth - 1) * depth_stride +            \
                                      min(first + place.y, extent - 1) * outer_stride);            \
        slab[place.x][place.y] = conjugated ? conjugate(value) : value;                            \
    }

Index offset_in_c(Index matrix, Index row, Index column) {
    return matrix * p.c_strides[0] + row * p.c_strides[1] + column * p.c_strides[2];
}

void main() {
    Index matrix = workgroup_index();
    Index first_column = split_off(matrix, p.column_tiles) * TILE_COLUMNS;
    Index first_row = split_off(matrix, p.row_tiles) * TILE_ROWS;
    if (matrix >= p.matrices || (p.hermitian != 0 && first_column >= first_row + TILE_ROWS)) {
        return;
    }
    int down = int(gl_LocalInvocationID.x) / ACROSS * SIDE;
    int across = int(gl_LocalInvocationID.x) % ACROSS;

    T sums[SIDE * SIDE];
    [[unroll]] for (int at = 0; at < SIDE * SIDE; ++at) {
        sums[at] = ZERO;
    }
    for (int done = 0; done < p.depth; done += SLAB_DEPTH) {
        STAGE(a_slab, TILE_ROWS, a, 2, 1, first_row, p.rows, false)
        STAGE(b_slab, TILE_COLUMNS, b, 1, 2, first_column, p.columns, p.hermitian != 0)
        barrier();
        int lines = min(p.depth - done, SLAB_DEPTH);
        for (int line = 0; line < lines; ++line) {
            T b_values[SIDE];
            [[unroll]] for (int j = 0; j < SIDE; ++j) {
                b_values[j] = b_slab[line][across + j * ACROSS];
            }
            [[unroll]] for (int i = 0; i < SIDE; ++i) {
                T a_value = a_slab[line][down + i];
                [[unroll]] for (int j = 0; j < SIDE; ++j) {
                    sums[i * SIDE + j] = add_product(sums[i * SIDE + j], a_value, b_values[j]);
                }
            }
        }
        barrier();
    }

    // All loads come before the first store, so that they overlap.
    [[unroll]] for (int at = 0; at < SIDE * SIDE; ++at) {
        Index row = min(first_row + down + at / SIDE, p.rows - 1);
        Index column = min(first_column + across + at % SIDE * ACROSS, p.columns - 1);
        sums[at] = T_load(p.c, offset_in_c(matrix, row, column)) - sums[at];
    }
    [[unroll]] for (int at = 0; at < SIDE * SIDE; ++at) {
        Index row = first_row + down + at / SIDE;
        Index column = first_column + across + at % SIDE * ACROSS;
        if (row < p.rows && column < p.columns) {
            T_store(p.c, offset_in_c(matrix, row, column), sums[at]);
        }
    }
}
