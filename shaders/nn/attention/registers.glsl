// The products of attention on any device, at any width. Eight invocations share OWN_ROWS rows;
// each holds QUADS quads of their scores and WIDTH_QUADS quads of their results. Operands pass
// through shared memory in slabs, so its size does not depend on their width.

#define LANES 8
#define ROW_GROUPS (WORKGROUP_SIZE / LANES)
#define QUADS (TILE_WALKED / (4 * LANES))
#define OWN_ROWS (TILE_OWN / ROW_GROUPS)
#define CHUNK_QUADS (WIDTH / 4)
#define WIDTH_QUADS (CHUNK_QUADS / LANES)
#define SLAB_QUADS (SLAB_DEPTH / 4)
// An odd number of quads to a line spreads neighbouring lines over the banks.
#define SLAB_LINE (SLAB_QUADS + 1)
#define WEIGHT_LINE (TILE_WALKED / 4 + 1)
#define OWN_TURNS (TILE_OWN * SLAB_QUADS / WORKGROUP_SIZE)
#define WALKED_TURNS (TILE_WALKED * SLAB_QUADS / WORKGROUP_SIZE)
#define CHUNK_TURNS (SLAB_ROWS * CHUNK_QUADS / WORKGROUP_SIZE)
#define RESCALE_SLACK 0.0

shared vec4 pool[max((TILE_OWN + TILE_WALKED) * SLAB_LINE,
                     TILE_OWN * WEIGHT_LINE + SLAB_ROWS * CHUNK_QUADS)];
shared float row_shares[TILE_OWN * LANES];

vec4 sums[2][OWN_ROWS][WIDTH_QUADS];

uint row_lane() { return gl_LocalInvocationID.x % LANES; }
uint own_row(uint i) { return gl_LocalInvocationID.x / LANES + i * ROW_GROUPS; }
uint walked_column(uint j, uint at) { return 4 * (row_lane() + j * LANES) + at; }

// Walked rows are dealt out so that neighbouring lanes read neighbouring lines.
uint walked_line(uint row) { return TILE_OWN + row / 4 + row % 4 * (TILE_WALKED / 4); }

void begin_workgroup() {
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        [[unroll]] for (uint j = 0; j < WIDTH_QUADS; ++j) {
            sums[KEY_SIDE][i][j] = vec4(0);
            sums[VALUE_SIDE][i][j] = vec4(0);
        }
    }
}

void prefetch_tile(Index first_walked) {}
void stage_tile() {}

void multiply_rows(int side, Index first_walked, out vec4 products[OWN_ROWS][QUADS]) {
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        [[unroll]] for (uint j = 0; j < QUADS; ++j) {
            products[i][j] = vec4(0);
        }
    }
    const uint rows_a_turn = WORKGROUP_SIZE / SLAB_QUADS;
    uint staged_row = gl_LocalInvocationID.x / SLAB_QUADS;
    uint staged_quad = gl_LocalInvocationID.x % SLAB_QUADS;
    int width = p.widths[side];
    for (int depth = 0; depth < width; depth += SLAB_DEPTH) {
        int column = depth + 4 * int(staged_quad);
        vec4 own[OWN_TURNS];
        vec4 walked[WALKED_TURNS];
        [[unroll]] for (uint turn = 0; turn < OWN_TURNS; ++turn) {
            uint row = staged_row + turn * rows_a_turn;
            own[turn] = read_operand(own_address(side, row), column, width);
        }
        [[unroll]] for (uint turn = 0; turn < WALKED_TURNS; ++turn) {
            Index row = first_walked + Index(staged_row + turn * rows_a_turn);
            walked[turn] = read_operand(walked_address(side, row), column, width);
        }
        barrier();
        [[unroll]] for (uint turn = 0; turn < OWN_TURNS; ++turn) {
            pool[(staged_row + turn * rows_a_turn) * SLAB_LINE + staged_quad] = own[turn];
        }
        [[unroll]] for (uint turn = 0; turn < WALKED_TURNS; ++turn) {
            uint line = walked_line(staged_row + turn * rows_a_turn);
            pool[line * SLAB_LINE + staged_quad] = walked[turn];
        }
        barrier();
        INNER_LOOP for (uint quad = 0; quad < SLAB_QUADS; ++quad) {
            vec4 a[OWN_ROWS];
            [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
                a[i] = pool[own_row(i) * SLAB_LINE + quad];
            }
            [[unroll]] for (uint at = 0; at < 4 * QUADS; ++at) {
                uint line = walked_line(4 * LANES * (at / 4) + at % 4) + row_lane();
                vec4 b = pool[line * SLAB_LINE + quad];
                [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
                    float sum = fma(a[i].y, b.y, fma(a[i].x, b.x, products[i][at / 4][at % 4]));
                    products[i][at / 4][at % 4] = fma(a[i].w, b.w, fma(a[i].z, b.z, sum));
                }
            }
        }
    }
}

// Gives every lane of a row the maximum or the sum of their values.
void join_rows(inout float values[OWN_ROWS], bool adds) {
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        row_shares[own_row(i) * LANES + row_lane()] = values[i];
    }
    barrier();
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        values[i] = row_shares[own_row(i) * LANES];
        [[unroll]] for (uint lane = 1; lane < LANES; ++lane) {
            float share = row_shares[own_row(i) * LANES + lane];
            values[i] = adds ? values[i] + share : max(values[i], share);
        }
    }
}

void rescale(float factors[OWN_ROWS]) {
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        [[unroll]] for (uint j = 0; j < WIDTH_QUADS; ++j) {
            sums[VALUE_SIDE][i][j] *= factors[i];
        }
    }
}

void accumulate(int side, Index first_walked, vec4 weights[OWN_ROWS][QUADS]) {
    const uint slab_start = TILE_OWN * WEIGHT_LINE;
    barrier();
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        [[unroll]] for (uint j = 0; j < QUADS; ++j) {
            pool[own_row(i) * WEIGHT_LINE + walked_column(j, 0) / 4] = weights[i][j];
        }
    }
    [[dont_unroll]] for (uint slab = 0; slab < TILE_WALKED; slab += SLAB_ROWS) {
        vec4 fetched[CHUNK_TURNS];
        [[unroll]] for (uint turn = 0; turn < CHUNK_TURNS; ++turn) {
            uint item = turn * WORKGROUP_SIZE + gl_LocalInvocationID.x;
            uint64_t row = walked_address(side, first_walked + Index(slab + item / CHUNK_QUADS));
            int column = chunk * WIDTH + 4 * int(item % CHUNK_QUADS);
            fetched[turn] = read_operand(row, column, p.widths[side]);
        }
        if (slab > 0) {
            barrier();
        }
        [[unroll]] for (uint turn = 0; turn < CHUNK_TURNS; ++turn) {
            pool[slab_start + turn * WORKGROUP_SIZE + gl_LocalInvocationID.x] = fetched[turn];
        }
        barrier();
        INNER_LOOP for (uint quad = 0; quad < SLAB_ROWS / 4; ++quad) {
            vec4 a[OWN_ROWS];
            [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
                a[i] = pool[own_row(i) * WEIGHT_LINE + slab / 4 + quad];
            }
            [[unroll]] for (uint at = 0; at < 4; ++at) {
                [[unroll]] for (uint j = 0; j < WIDTH_QUADS; ++j) {
                    uint line = slab_start + (4 * quad + at) * CHUNK_QUADS;
                    vec4 b = pool[line + row_lane() + j * LANES];
                    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
                        sums[side][i][j] = fma(vec4(a[i][at]), b, sums[side][i][j]);
                    }
                }
            }
        }
    }
}

void store_sums(int side, float factors[OWN_ROWS]) {
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        Index row = first_own + Index(own_row(i));
        if (row < OWN_COUNT) {
            [[unroll]] for (uint j = 0; j < WIDTH_QUADS; ++j) {
                write_result(result_address(side, row), chunk * WIDTH + int(walked_column(j, 0)),
                             p.widths[side], sums[side][i][j] * factors[i]);
            }
        }
    }
}
