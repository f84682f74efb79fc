// A 16-bit matrix product with cooperative matrices; see product.glsl. An operand that is not
// x_GATHERED has aligned, contiguous and whole runs.

#include "matmul/product.glsl"
#include "matmul/cooperative_tile.glsl"

Run fetch_run(uint64_t base, Index outer, Index depth, Index extent, Index outer_stride,
              Index depth_stride, bool along_depth, bool gathered) {
    bool present = outer < extent && depth < depth_end;
    if (!gathered) {
        Index offset = along_depth ? outer * outer_stride + depth : outer + depth * depth_stride;
        return load_run(base, offset, present);
    }
    Index left = along_depth ? depth_end - depth : extent - outer;
    return gather_run(base, outer * outer_stride + depth * depth_stride,
                      along_depth ? depth_stride : outer_stride, present ? left : 0, false);
}

Run fetch_a(Index row, Index depth) {
    return fetch_run(a_matrix_base, row, depth, p.rows, p.a_outer_stride, p.a_depth_stride,
                     A_ALONG_DEPTH, A_GATHERED);
}

Run fetch_b(Index column, Index depth) {
    return fetch_run(b_matrix_base, column, depth, p.columns, p.b_outer_stride, p.b_depth_stride,
                     B_ALONG_DEPTH, B_GATHERED);
}

void main() {
    if (locate_product()) {
        multiply_tile();
    }
}
