// Multiplies one tile with plain arithmetic. Slabs of A and B are staged in shared memory, in quads
// along their outer axes, and the next slabs are fetched into registers while the current ones are
// multiplied. With INTERLEAVED, the columns of a quad are a quarter of the tile apart.

const uint A_WIDTH = TILE_ROWS / 4;
const uint B_WIDTH = TILE_COLUMNS / 4;
// An invocation stages this many quads. If a width is three times a power of two, the last quarter
// of the invocations stage none of that operand.
const uint A_TURNS = TILE_DEPTH * (A_WIDTH % 3 == 0 ? A_WIDTH / 3 * 4 : A_WIDTH) / WORKGROUP_SIZE;
const uint B_TURNS = TILE_DEPTH * (B_WIDTH % 3 == 0 ? B_WIDTH / 3 * 4 : B_WIDTH) / WORKGROUP_SIZE;
const uint ROW_QUADS = OWN_ROWS / 4;
const uint COLUMN_QUADS = OWN_COLUMNS / 4;
const uint INVOCATIONS_DOWN = A_WIDTH / ROW_QUADS;
const uint INVOCATIONS_ACROSS = B_WIDTH / COLUMN_QUADS;
const uint COLUMN_STEP = INTERLEAVED ? B_WIDTH : 1;

// The extra quad in each line spreads one quad's depths over the banks.
const uint B_SLAB = TILE_DEPTH * (A_WIDTH + 1);
const uint SLABS = B_SLAB + TILE_DEPTH * (B_WIDTH + 1);

#if SUM_BYTES == 8 && SUM_IS_FLOAT
// An access moves 16 bytes, so whole quads of doubles would leave every other bank unused.
shared dvec2 slabs[2 * SLABS];

SUM4 get_a(uint at) { return SUM4(slabs[at], slabs[SLABS + at]); }

void put_a(uint at, SUM4 quad) {
    slabs[at] = quad.xy;
    slabs[SLABS + at] = quad.zw;
}
#else
shared SUM4 slabs[SLABS];

SUM4 get_a(uint at) { return slabs[at]; }
void put_a(uint at, SUM4 quad) { slabs[at] = quad; }
#endif

SUM4 get_b(uint at) { return get_a(B_SLAB + at); }
void put_b(uint at, SUM4 quad) { put_a(B_SLAB + at, quad); }

// Fill the registers from a depth on, with zeros from depth_end; and move them to the slabs. With
// WHOLE_SLABS no slab reaches past depth_end, so nothing needs to be checked.
void fetch_slabs(Index depth, out SUM4 a_next[A_TURNS], out SUM4 b_next[B_TURNS]);
void stage_slabs(SUM4 a_next[A_TURNS], SUM4 b_next[B_TURNS]);

SUM4 load_vector(uint64_t base, Index offset) {
    T values[4] = T_load_quad(base, offset);
    return SUM4(values[0], values[1], values[2], values[3]);
}

SUM add_product(SUM sum, SUM a, SUM b) {
#if SUM_IS_FLOAT
    return fma(a, b, sum);
#else
    return a * b + sum;
#endif
}

void multiply_tile() {
    SUM4 a_next[A_TURNS];
    SUM4 b_next[B_TURNS];
    fetch_slabs(depth_begin, a_next, b_next);

    uint own = gl_LocalInvocationID.x;
    uint down = own / INVOCATIONS_ACROSS;
    uint across = own % INVOCATIONS_ACROSS;
    if (INVOCATIONS_ACROSS >= 8) {
        // Each 32 neighbouring invocations form a patch of 4 by 8, which reads the fewest quads.
        uint patches_across = (INVOCATIONS_ACROSS + 7) / 8;
        down = own / 32 / patches_across * 4 + (own & 1u) + (own >> 3 & 2u);
        across = own / 32 % patches_across * 8 + (own >> 1 & 7u);
    }

    SUM4 sums[OWN_ROWS * COLUMN_QUADS];
    [[unroll]] for (uint at = 0; at < OWN_ROWS * COLUMN_QUADS; ++at) {
        sums[at] = SUM4(0);
    }
    // Slabs are staged in the turn that fetched them: across turns, NVIDIA's compiler copies them.
    stage_slabs(a_next, b_next);
    for (Index depth = depth_begin; depth < depth_end; depth += Index(TILE_DEPTH)) {
        Index next = depth + Index(TILE_DEPTH);
#if !FETCHES_EARLY
        barrier();
#endif
        fetch_slabs(WHOLE_SLABS && next >= depth_end ? depth : next, a_next, b_next);
#if FETCHES_EARLY
        barrier();
#endif
        TILE_LOOP for (uint line = 0; line < TILE_DEPTH; ++line) {
            SUM4 b_quads[COLUMN_QUADS];
            [[unroll]] for (uint j = 0; j < COLUMN_QUADS; ++j) {
                b_quads[j] = get_b(across + line * (B_WIDTH + 1) + j * INVOCATIONS_ACROSS);
            }
            [[unroll]] for (uint i = 0; i < ROW_QUADS; ++i) {
                SUM4 a_quad = get_a(down + line * (A_WIDTH + 1) + i * INVOCATIONS_DOWN);
                [[unroll]] for (uint lane = 0; lane < 4; ++lane) {
                    // To and fro, so that each step shares an operand with the one before.
                    [[unroll]] for (uint step = 0; step < OWN_COLUMNS; ++step) {
                        uint j = lane % 2 == 0 ? step : OWN_COLUMNS - 1 - step;
                        uint at = (4 * i + lane) * COLUMN_QUADS + j / 4;
                        sums[at][j % 4] =
                            add_product(sums[at][j % 4], a_quad[lane], b_quads[j / 4][j % 4]);
                    }
                }
            }
        }
        barrier();
        stage_slabs(a_next, b_next);
    }

    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        Index row = first_row + Index(4 * (down + i / 4 * INVOCATIONS_DOWN) + i % 4);
        [[unroll]] for (uint j = 0; j < COLUMN_QUADS; ++j) {
            uint quad = across + j * INVOCATIONS_ACROSS;
            Index column = first_column + Index(INTERLEAVED ? quad : 4 * quad);
            write_quad(row, column, sums[i * COLUMN_QUADS + j]);
        }
    }
}
