// The products of 16-bit attention, with cooperative matrices of SIDE by SIDE and subgroups of
// SUBGROUP_SIZE. Rows must be aligned to 16 bytes, and at most WIDTH wide.
//
// A subgroup owns BLOCKS * SIDE rows, which stay in its matrices, as do their sums. held_scores.glsl or
// passed_scores.glsl takes the scores from matrices to invocations and back.

#include "matmul/matrix_types.glsl"

#define SUBGROUPS (WORKGROUP_SIZE / SUBGROUP_SIZE)
#define SUBGROUP_ROWS (TILE_OWN / SUBGROUPS)
#define BLOCKS (SUBGROUP_ROWS / SIDE)
#define WIDTH_BLOCKS (WIDTH / SIDE)
#define WALKED_BLOCKS (TILE_WALKED / SIDE)
// In units of 16 bytes. An odd number to a line spreads neighbouring lines over the banks.
#define ROW_UNITS (WIDTH / 8)
#define OPERAND_LINE (ROW_UNITS + 1)
#define TILE_UNITS (TILE_WALKED * ROW_UNITS)
#define TURNS ((TILE_UNITS + WORKGROUP_SIZE - 1) / WORKGROUP_SIZE)

#define Left coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

// The walked rows of both sides, then any passed scores. The own rows pass through at first.
shared uvec4 pool[POOL_UNITS];

Left own_blocks[2 * BLOCKS * WIDTH_BLOCKS];
Sums sums[2 * BLOCKS * WIDTH_BLOCKS];
uvec4 prefetched[2][TURNS];

uint block_at(int side, uint i, uint j) { return (side * BLOCKS + i) * WIDTH_BLOCKS + j; }
uint tile_start(int side) { return side * TILE_WALKED * OPERAND_LINE; }

uvec4 read_unit(uint64_t row, uint unit, int side) {
    uint units = uint(p.widths[side]) / 8;
    uvec4 bits = Words4(row + 16 * min(unit, units - 1)).value;
    return unit < units ? bits : uvec4(0);
}

uint pack_pair(vec2 pair) { return packFloat2x16(f16vec2(pair)); }

void load_own_blocks(int side) {
    barrier();
    for (uint item = gl_LocalInvocationID.x; item < TILE_OWN * ROW_UNITS; item += WORKGROUP_SIZE) {
        uint row = item / ROW_UNITS;
        uint unit = item % ROW_UNITS;
        pool[row * OPERAND_LINE + unit] = read_unit(own_address(side, row), unit, side);
    }
    barrier();
    [[unroll]] for (uint i = 0; i < BLOCKS; ++i) {
        uint line = (gl_SubgroupID * SUBGROUP_ROWS + i * SIDE) * OPERAND_LINE;
        [[unroll]] for (uint j = 0; j < WIDTH_BLOCKS; ++j) {
            Left block;
            coopMatLoad(block, pool, line + j * (SIDE / 8), OPERAND_LINE, BY_ROWS);
            own_blocks[block_at(side, i, j)] = block;
        }
    }
}

void begin_workgroup() {
    [[unroll]] for (uint at = 0; at < 2 * BLOCKS * WIDTH_BLOCKS; ++at) {
        sums[at] = Sums(0.0);
    }
    load_own_blocks(KEY_SIDE);
#if PASS != FORWARD
    load_own_blocks(VALUE_SIDE);
#endif
}

void prefetch_tile(Index first_walked) {
    [[unroll]] for (int side = 0; side < 2; ++side) {
        [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {
            uint item = turn * WORKGROUP_SIZE + gl_LocalInvocationID.x;
            uint64_t row = walked_address(side, first_walked + Index(item / ROW_UNITS));
            prefetched[side][turn] = read_unit(row, item % ROW_UNITS, side);
        }
    }
}

void stage_tile() {
    [[unroll]] for (int side = 0; side < 2; ++side) {
        [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {
            uint item = turn * WORKGROUP_SIZE + gl_LocalInvocationID.x;
            if (TILE_UNITS % WORKGROUP_SIZE == 0 || item < TILE_UNITS) {
                uint line = tile_start(side) + item / ROW_UNITS * OPERAND_LINE;
                pool[line + item % ROW_UNITS] = prefetched[side][turn];
            }
        }
    }
    barrier();
}

// The own rows times block `j` of the walked rows.
void multiply_block(int side, uint j, out Sums blocks[BLOCKS]) {
    [[unroll]] for (uint i = 0; i < BLOCKS; ++i) {
        blocks[i] = Sums(0.0);
    }
    TILE_LOOP for (uint step = 0; step < WIDTH_BLOCKS; ++step) {
        Right walked;
        uint at = tile_start(side) + j * SIDE * OPERAND_LINE + step * (SIDE / 8);
        coopMatLoad(walked, pool, at, OPERAND_LINE, BY_COLUMNS);
        [[unroll]] for (uint i = 0; i < BLOCKS; ++i) {
            blocks[i] = coopMatMulAdd(own_blocks[block_at(side, i, step)], walked, blocks[i]);
        }
    }
}

// Adds block `step` of the walked rows, under these weights, to the sums.
void accumulate_block(int side, uint step, Left weights[BLOCKS]) {
    TILE_LOOP for (uint j = 0; j < WIDTH_BLOCKS; ++j) {
        Right walked;
        uint at = tile_start(side) + step * SIDE * OPERAND_LINE + j * (SIDE / 8);
        coopMatLoad(walked, pool, at, OPERAND_LINE, BY_ROWS);
        [[unroll]] for (uint i = 0; i < BLOCKS; ++i) {
            sums[block_at(side, i, j)] =
                coopMatMulAdd(weights[i], walked, sums[block_at(side, i, j)]);
        }
    }
}
