// C = A B for batches of real matrices with any strides. A workgroup computes one tile of C over
// one part of the inner axis. It stages slabs of A and B in shared memory, and fetches the next
// slabs into registers while it multiplies the current ones.
//
// Both operands are read alike, in quads along their outer axis (rows of A, columns of B).
// x_ALONG_DEPTH says that the operand's inner axis is the denser one, and x_VECTOR that the denser
// axis can be loaded four elements at a time. SUM is the type of the sums and SUM4 its vector.

layout(constant_id = 0) const uint TILE_ROWS = 64;
layout(constant_id = 1) const uint TILE_COLUMNS = 64;
layout(constant_id = 2) const uint TILE_DEPTH = 16;
layout(constant_id = 3) const uint ROW_QUADS = 1;  // of each invocation
layout(constant_id = 4) const uint COLUMN_QUADS = 1;
layout(constant_id = 5) const uint BUFFERS = 1;  // with two, a slab needs one barrier

parameters {
    Input a;
    Input b;
    Output c;  // batches by rows by columns, for each part of the inner axis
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

const uint A_WIDTH = TILE_ROWS / 4;
const uint B_WIDTH = TILE_COLUMNS / 4;
// An invocation stages one quad of the outer axis at this many depths.
const uint A_TURNS = TILE_DEPTH * A_WIDTH / WORKGROUP_SIZE;
const uint B_TURNS = TILE_DEPTH * B_WIDTH / WORKGROUP_SIZE;
const uint INVOCATIONS_DOWN = A_WIDTH / ROW_QUADS;
const uint INVOCATIONS_ACROSS = B_WIDTH / COLUMN_QUADS;

// The extra quad in each line spreads one quad's depths over the banks.
shared SUM4 a_slabs[BUFFERS * TILE_DEPTH * (A_WIDTH + 1)];
shared SUM4 b_slabs[BUFFERS * TILE_DEPTH * (B_WIDTH + 1)];

// One invocation's share of reading an operand.
struct Reader {
    uint64_t base;
    Index offsets[4];  // clamped to the matrix: results past its edge are never stored
    Index depth_stride;
    uint quad;
    uint first_depth;
    uint depth_step;
    bool loads_quads;   // along the outer axis
    bool loads_blocks;  // four by four, along the inner axis, and transposes them
};

Reader make_reader(uint64_t base, Index first, Index extent, Index outer_stride, Index depth_stride,
                   uint width, uint turns, bool along_depth, bool vector) {
    uint own = gl_LocalInvocationID.x;
    uint sharers = WORKGROUP_SIZE / width;  // of one quad
    Reader reader;
    reader.base = base;
    reader.depth_stride = depth_stride;
    reader.loads_quads = vector && !along_depth;
    reader.loads_blocks = vector && along_depth && turns == 4;
    reader.quad = along_depth ? own / sharers : own % width;
    reader.first_depth = (along_depth ? own % sharers : own / width) * (reader.loads_blocks ? 4 : 1);
    reader.depth_step = reader.loads_blocks ? 1 : sharers;
    Index last = reader.loads_quads ? (extent - 1) & ~Index(3) : extent - 1;
    [[unroll]] for (int at = 0; at < 4; ++at) {
        reader.offsets[at] = min(first + 4 * Index(reader.quad) + at, last) * outer_stride;
    }
    return reader;
}

SUM4 load_vector(uint64_t base, Index offset) {
    T values[4] = T_load_quad(base, offset);
    return SUM4(values[0], values[1], values[2], values[3]);
}

// What an invocation fetches in one turn: a quad, or a row of its block.
SUM4 fetch_turn(Reader reader, uint turn, Index slab, Index end) {
    Index depth = slab + Index(reader.first_depth + (reader.loads_blocks ? 0 : turn * reader.depth_step));
    if (depth >= end) {
        return SUM4(0);
    }
    if (reader.loads_blocks) {
        return load_vector(reader.base, reader.offsets[turn % 4] + depth);
    }
    uint64_t line = address_of(reader.base, depth * reader.depth_stride, T_BYTES);
    if (reader.loads_quads) {
        return load_vector(line, reader.offsets[0]);
    }
    return SUM4(T_load(line, reader.offsets[0]), T_load(line, reader.offsets[1]),
                T_load(line, reader.offsets[2]), T_load(line, reader.offsets[3]));
}

#define FETCH_SLAB(reader, fetched, TURNS, slab)             \
    [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {   \
        fetched[turn] = fetch_turn(reader, turn, slab, end); \
    }

#define STAGE_SLAB(reader, fetched, TURNS, slabs, WIDTH)                                  \
    [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {                                \
        SUM4 quad = fetched[turn];                                                        \
        [[unroll]] for (uint row = 0; row < TURNS; ++row) {                               \
            quad[row % 4] = reader.loads_blocks ? fetched[row][turn % 4] : quad[row % 4]; \
        }                                                                                 \
        uint line = first_line + reader.first_depth + turn * reader.depth_step;           \
        slabs[line * (WIDTH + 1) + reader.quad] = quad;                                   \
    }

SUM4 multiply_add(SUM a, SUM4 b, SUM4 sum) {
#if SUM_IS_FLOAT
    return fma(SUM4(a), b, sum);
#else
    return a * b + sum;
#endif
}

void write_quad(Index matrix, Index row, Index column, SUM4 sums) {
    if (row >= p.rows || column >= p.columns) {
        return;
    }
    Index at = (matrix * p.rows + row) * p.columns + column;
    if (C_VECTOR) {
        C_store_quad(p.c, at, C[4](C(sums.x), C(sums.y), C(sums.z), C(sums.w)));
        return;
    }
    [[unroll]] for (int lane = 0; lane < 4; ++lane) {
        if (column + lane < p.columns) {
            C_store(p.c, at + lane, C(sums[lane]));
        }
    }
}

void main() {
    Index matrix = workgroup_index();
    Index first_column = split_off(matrix, p.column_tiles) * Index(TILE_COLUMNS);
    Index first_row = split_off(matrix, p.row_tiles) * Index(TILE_ROWS);
    Index split = matrix;
    uint64_t a = p.a;
    uint64_t b = p.b;
    [[unroll]] for (int axis = BATCH_AXES - 1; axis >= 0; --axis) {
        Index position = split_off(split, p.batch_shape[axis]);
        a = address_of(a, position * p.a_batch_strides[axis], T_BYTES);
        b = address_of(b, position * p.b_batch_strides[axis], T_BYTES);
    }
    Index begin = split * p.split_depth;
    if (begin >= p.depth) {
        return;
    }
    Index end = min(begin + p.split_depth, p.depth);

    Reader a_reader = make_reader(a, first_row, p.rows, p.a_outer_stride, p.a_depth_stride,
                                  A_WIDTH, A_TURNS, A_ALONG_DEPTH, A_VECTOR);
    Reader b_reader = make_reader(b, first_column, p.columns, p.b_outer_stride, p.b_depth_stride,
                                  B_WIDTH, B_TURNS, B_ALONG_DEPTH, B_VECTOR);
    SUM4 a_next[A_TURNS];
    SUM4 b_next[B_TURNS];
    FETCH_SLAB(a_reader, a_next, A_TURNS, begin)
    FETCH_SLAB(b_reader, b_next, B_TURNS, begin)

    // Each 32 neighbouring invocations form a patch of 4 by 8, which reads the fewest quads.
    uint own = gl_LocalInvocationID.x;
    uint patches_across = INVOCATIONS_ACROSS / 8;
    uint down = own / 32 / patches_across * 4 + (own & 1u) + (own >> 3 & 2u);
    uint across = own / 32 % patches_across * 8 + (own >> 1 & 7u);

    SUM4 sums[4 * ROW_QUADS * COLUMN_QUADS];
    [[unroll]] for (uint at = 0; at < 4 * ROW_QUADS * COLUMN_QUADS; ++at) {
        sums[at] = SUM4(0);
    }
    uint first_line = 0;
    for (Index depth = begin; depth < end; depth += Index(TILE_DEPTH)) {
        STAGE_SLAB(a_reader, a_next, A_TURNS, a_slabs, A_WIDTH)
        STAGE_SLAB(b_reader, b_next, B_TURNS, b_slabs, B_WIDTH)
        barrier();
        FETCH_SLAB(a_reader, a_next, A_TURNS, depth + Index(TILE_DEPTH))
        FETCH_SLAB(b_reader, b_next, B_TURNS, depth + Index(TILE_DEPTH))

        uint a_first = first_line * (A_WIDTH + 1) + down;
        uint b_first = first_line * (B_WIDTH + 1) + across;
        [[unroll]] for (uint line = 0; line < TILE_DEPTH; ++line) {
            SUM4 b_quads[COLUMN_QUADS];
            [[unroll]] for (uint j = 0; j < COLUMN_QUADS; ++j) {
                b_quads[j] = b_slabs[b_first + line * (B_WIDTH + 1) + j * INVOCATIONS_ACROSS];
            }
            [[unroll]] for (uint i = 0; i < ROW_QUADS; ++i) {
                SUM4 a_quad = a_slabs[a_first + line * (A_WIDTH + 1) + i * INVOCATIONS_DOWN];
                [[unroll]] for (uint lane = 0; lane < 4; ++lane) {
                    [[unroll]] for (uint j = 0; j < COLUMN_QUADS; ++j) {
                        uint at = (4 * i + lane) * COLUMN_QUADS + j;
                        sums[at] = multiply_add(a_quad[lane], b_quads[j], sums[at]);
                    }
                }
            }
        }
        if (BUFFERS == 1) {
            barrier();
        } else {
            first_line ^= TILE_DEPTH;
        }
    }

    [[unroll]] for (uint i = 0; i < 4 * ROW_QUADS; ++i) {
        Index row = first_row + Index(4 * (down + i / 4 * INVOCATIONS_DOWN) + i % 4);
        [[unroll]] for (uint j = 0; j < COLUMN_QUADS; ++j) {
            Index column = first_column + Index(4 * (across + j * INVOCATIONS_ACROSS));
            write_quad(matrix, row, column, sums[i * COLUMN_QUADS + j]);
        }
    }
}
