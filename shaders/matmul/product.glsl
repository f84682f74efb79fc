// The arguments and the results of C = ACTIVATION(A B + bias), for batches of real matrices with
// any strides. A workgroup computes one tile of C over one part of the inner axis.
//
// With HALVES, the operands come from halve.comp, and a result that cannot be trusted is NaN.
// With a fused epilogue, the results go to that, and C is not written.

#include "matmul/tiling.glsl"
#if HALVES
#include "matmul/halves.glsl"
#endif

parameters {
    Input a;
    Input b;
    Input bias;  // one for each column, if HAS_BIAS
    InOut c;     // batches by rows by columns, for each part of the inner axis
    Input a_largest;  // these four only with HALVES
    Input b_largest;
    Input a_losses;
    Input b_losses;
    Index rows;
    Index columns;
    Index depth;
    Index split_depth;
    Index a_outer_stride;
    Index a_depth_stride;
    Index b_outer_stride;
    Index b_depth_stride;
    Divisor column_tiles;
    Divisor row_tiles;
    Divisor batch_shape[BATCH_AXES];
    Index a_batch_strides[BATCH_AXES];
    Index b_batch_strides[BATCH_AXES];
};

Index matrix;
Index batch;
uint64_t a_matrix_base;
uint64_t b_matrix_base;

// Returns whether the workgroup has work.
bool locate_product() {
    matrix = locate_tile(workgroup_index(), p.row_tiles, p.column_tiles);
    Index split = matrix;
    a_matrix_base = p.a;
    b_matrix_base = p.b;
    Index batches = 1;
    [[unroll]] for (int axis = BATCH_AXES - 1; axis >= 0; --axis) {
        Index position = split_off(split, p.batch_shape[axis]);
        batches *= p.batch_shape[axis].value;
        a_matrix_base = address_of(a_matrix_base, position * p.a_batch_strides[axis], T_BYTES);
        b_matrix_base = address_of(b_matrix_base, position * p.b_batch_strides[axis], T_BYTES);
    }
    batch = matrix - split * batches;
    depth_begin = split * p.split_depth;
    depth_end = min(depth_begin + p.split_depth, p.depth);
    return depth_begin < p.depth;
}

SUM activate(SUM x) { return ACTIVATION; }

void write_quad(Index row, Index column, SUM4 sums) {
    [[unroll]] for (int lane = 0; lane < 4; ++lane) {
#if HALVES
        Index of_a = batch * p.rows + min(row, p.rows - 1);
        Index of_b = batch * p.columns + min(column + lane, p.columns - 1);
        int exponent = unit_exponent(p.a_largest, of_a) + unit_exponent(p.b_largest, of_b);
        uint losses = load_bits4(address_of(p.a_losses, of_a, 4)) +
                      load_bits4(address_of(p.b_losses, of_b, 4));
        sums[lane] = from_units(sums[lane], exponent, losses);
#endif
#if HAS_BIAS
        SUM bias = BIAS_load(p.bias, min(column + lane, p.columns - 1));
        sums[lane] += depth_begin == 0 ? bias : SUM(0);
#endif
        sums[lane] = activate(sums[lane]);
    }
    if (row >= p.rows || column >= p.columns) {
        return;
    }
    Index at = (matrix * p.rows + row) * p.columns + column;
#ifdef FUSED_EPILOGUE
    C results[4] = C[4](C_round(C(sums[0])), C_round(C(sums[1])), C_round(C(sums[2])), C_round(C(sums[3])));
    finish_quad(at, C_VECTOR ? 4 : int(min(p.columns - column, Index(4))), results);
#else
    if (C_VECTOR) {
        STORE_QUAD(p.c, at, sums);
        return;
    }
    [[unroll]] for (int lane = 0; lane < 4; ++lane) {
        if (column + lane < p.columns) {
            C_store(p.c, at + lane, C(sums[lane]));
        }
    }
#endif
}
