// Scores for cooperative matrices of unknown layout. They cross the subgroup's own part of shared
// memory to reach the LANES invocations that share a row, and return the same way.

#define LANES (SUBGROUP_SIZE / SUBGROUP_ROWS)
#define OWN_ROWS 1
#define QUADS (TILE_WALKED / (4 * LANES))
#define SCORE_LINE (TILE_WALKED / 4 + 1)
#define WEIGHT_LINE (TILE_WALKED / 8 + 1)
// Rescaling matrices is costly, so a row's maximum may lag by this much. e^4 suits float16.
#define RESCALE_SLACK 4.0

uint part_start() { return tile_start(2) + gl_SubgroupID * SUBGROUP_ROWS * SCORE_LINE; }
uint part_row() { return gl_SubgroupInvocationID % SUBGROUP_ROWS; }

uint row_lane() { return gl_SubgroupInvocationID / SUBGROUP_ROWS; }
uint own_row(uint i) { return gl_SubgroupID * SUBGROUP_ROWS + part_row(); }
uint walked_column(uint j, uint at) { return 4 * (row_lane() * QUADS + j) + at; }

void put_block(Sums block, uint i, uint j) {
    uint at = part_start() + i * SIDE * SCORE_LINE + j * (SIDE / 4);
    coopMatStore(block, pool, at, SCORE_LINE, BY_ROWS);
}

vec4 take_quad(uint j) {
    return uintBitsToFloat(pool[part_start() + part_row() * SCORE_LINE + walked_column(j, 0) / 4]);
}

void multiply_rows(int side, Index first_walked, out vec4 products[OWN_ROWS][QUADS]) {
    subgroupBarrier();
    [[unroll]] for (uint j = 0; j < WALKED_BLOCKS; ++j) {
        Sums blocks[BLOCKS];
        multiply_block(side, j, blocks);
        [[unroll]] for (uint i = 0; i < BLOCKS; ++i) {
            put_block(blocks[i], i, j);
        }
    }
    subgroupBarrier();
    [[unroll]] for (uint j = 0; j < QUADS; ++j) {
        products[0][j] = take_quad(j);
    }
}

// Gives every lane of a row the maximum or the sum of their values.
void join_rows(inout float values[OWN_ROWS], bool adds) {
    [[unroll]] for (uint distance = SUBGROUP_ROWS; distance < SUBGROUP_SIZE; distance *= 2) {
        float share = subgroupShuffleXor(values[0], distance);
        values[0] = adds ? values[0] + share : max(values[0], share);
    }
}

void rescale(float factors[OWN_ROWS]) {
    // The barriers stay outside the branches: lavapipe (Mesa 26.2) counts a subgroup's barrier as
    // the workgroup's, so subgroups that pass different numbers of them fall out of step.
    bool needed = subgroupBallot(factors[0] != 1.0) != uvec4(0);
    subgroupBarrier();
    if (needed && row_lane() == 0) {
        [[unroll]] for (uint quad = 0; quad < SIDE / 4; ++quad) {
            pool[part_start() + part_row() * SCORE_LINE + quad] = floatBitsToUint(vec4(factors[0]));
        }
    }
    subgroupBarrier();
    if (needed) {
        [[unroll]] for (uint i = 0; i < BLOCKS; ++i) {
            Sums block;
            coopMatLoad(block, pool, part_start() + i * SIDE * SCORE_LINE, SCORE_LINE, BY_ROWS);
            [[unroll]] for (uint j = 0; j < WIDTH_BLOCKS; ++j) {
                sums[block_at(VALUE_SIDE, i, j)] = sums[block_at(VALUE_SIDE, i, j)] * block;
            }
        }
    }
}

void accumulate(int side, Index first_walked, vec4 weights[OWN_ROWS][QUADS]) {
    subgroupBarrier();
    [[unroll]] for (uint j = 0; j < QUADS; j += 2) {
        pool[part_start() + part_row() * WEIGHT_LINE + walked_column(j, 0) / 8] =
            uvec4(pack_pair(weights[0][j].xy), pack_pair(weights[0][j].zw),
                  pack_pair(weights[0][j + 1].xy), pack_pair(weights[0][j + 1].zw));
    }
    subgroupBarrier();
    [[unroll]] for (uint step = 0; step < WALKED_BLOCKS; ++step) {
        Left blocks[BLOCKS];
        [[unroll]] for (uint i = 0; i < BLOCKS; ++i) {
            uint at = part_start() + i * SIDE * WEIGHT_LINE + step * (SIDE / 8);
            coopMatLoad(blocks[i], pool, at, WEIGHT_LINE, BY_ROWS);
        }
        accumulate_block(side, step, blocks);
    }
}

void store_sums(int side, float factors[OWN_ROWS]) {
    Index row = first_own + Index(own_row(0));
    // With no tile to walk, other subgroups may still be loading their own rows from this part.
    barrier();
    [[unroll]] for (uint first = 0; first < WIDTH_BLOCKS; first += WALKED_BLOCKS) {
        subgroupBarrier();
        [[unroll]] for (uint j = 0; j < WALKED_BLOCKS; ++j) {
            [[unroll]] for (uint i = 0; i < BLOCKS; ++i) {
                put_block(sums[block_at(side, i, min(first + j, WIDTH_BLOCKS - 1))], i, j);
            }
        }
        subgroupBarrier();
        [[unroll]] for (uint j = 0; j < QUADS; ++j) {
            int column = int(first * SIDE + walked_column(j, 0));
            vec4 quad = take_quad(j) * factors[0];
            if (row < OWN_COUNT && column < p.widths[side]) {
                Words2(result_address(side, row) + 2 * column).value =
                    uvec2(pack_pair(quad.xy), pack_pair(quad.zw));
            }
        }
    }
}
