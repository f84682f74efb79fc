// What a kernel and the code that multiplies its tile share. The kernel sets the variables, defines
// write_quad, and calls multiply_tile from tile.glsl or cooperative_tile.glsl.
//
// An operand's outer axis is the rows of A or the columns of B, and its depth is the inner axis.
// SUM is the type of the sums and SUM4 its vector.

layout(constant_id = 0) const uint TILE_ROWS = 64;
layout(constant_id = 1) const uint TILE_COLUMNS = 64;
layout(constant_id = 2) const uint TILE_DEPTH = 32;
// The results of one invocation, or with cooperative matrices of one subgroup.
layout(constant_id = 3) const uint OWN_ROWS = 16;
layout(constant_id = 4) const uint OWN_COLUMNS = 16;

Index first_row;
Index first_column;
Index depth_begin;
Index depth_end;

// Takes four results of a row, COLUMN_STEP apart. They may lie past the matrix's edges.
void write_quad(Index row, Index column, SUM4 sums);

// Finds the workgroup's tile, and returns the number of its matrix. Neighbouring workgroups cross
// the shorter side, so that only the smaller operand is read again later, and that from the cache.
Index locate_tile(Index workgroup, Divisor row_tiles, Divisor column_tiles) {
    Index matrix = workgroup;
    if (row_tiles.value < column_tiles.value) {
        first_row = split_off(matrix, row_tiles) * Index(TILE_ROWS);
        first_column = split_off(matrix, column_tiles) * Index(TILE_COLUMNS);
    } else {
        first_column = split_off(matrix, column_tiles) * Index(TILE_COLUMNS);
        first_row = split_off(matrix, row_tiles) * Index(TILE_ROWS);
    }
    return matrix;
}

#if PACKS_RESULTS
#define STORE_QUAD(base, at, sums) \
    Words2(address_of(base, at, 2)).value = uvec2(packHalf2x16(sums.xy), packHalf2x16(sums.zw))
#else
#define STORE_QUAD(base, at, sums) \
    C_store_quad(base, at, C[4](C(sums.x), C(sums.y), C(sums.z), C(sums.w)))
#endif
