// A matrix product on any device; see product.glsl.
//
// Both operands are read alike, in quads along their outer axis. x_ALONG_DEPTH says that the
// operand's inner axis is the denser one, and x_VECTOR that the denser axis can be loaded four
// elements at a time. With REPAIRS, only the tiles of C that hold a NaN are computed.

#define INTERLEAVED false
#include "matmul/product.glsl"
#include "matmul/tile.glsl"

// One invocation's share of reading an operand.
struct Reader {
    uint64_t base;
    Index offsets[4];  // clamped to the matrix: results past its edge are never stored
    Index depth_stride;
    uint quad;
    uint first_depth;
    uint depth_step;
    bool stages;
    bool loads_quads;   // along the outer axis
    bool loads_blocks;  // four by four, along the inner axis, and transposes them
};

Reader make_reader(uint64_t base, Index first, Index extent, Index outer_stride, Index depth_stride,
                   uint width, uint turns, bool along_depth, bool vector) {
    uint sharers = TILE_DEPTH / turns;  // of one quad
    uint busy = sharers * width;
    Reader reader;
    reader.stages = busy == WORKGROUP_SIZE || gl_LocalInvocationID.x < busy;
    // One without a share fetches another's, so that no load stands behind a branch.
    uint own = gl_LocalInvocationID.x - (reader.stages ? 0 : busy);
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

// What an invocation fetches in one turn: a quad, or a row of its block.
SUM4 fetch_turn(Reader reader, uint turn, Index slab) {
    Index depth = slab + Index(reader.first_depth + (reader.loads_blocks ? 0 : turn * reader.depth_step));
    if (!WHOLE_SLABS && depth >= depth_end) {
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

Reader a_reader;
Reader b_reader;

void fetch_slabs(Index depth, out SUM4 a_next[A_TURNS], out SUM4 b_next[B_TURNS]) {
    [[unroll]] for (uint turn = 0; turn < A_TURNS; ++turn) {
        a_next[turn] = fetch_turn(a_reader, turn, depth);
    }
    [[unroll]] for (uint turn = 0; turn < B_TURNS; ++turn) {
        b_next[turn] = fetch_turn(b_reader, turn, depth);
    }
}

#define STAGE_SLAB(reader, fetched, TURNS, put, WIDTH)                                    \
    [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {                                \
        SUM4 quad = fetched[turn];                                                        \
        [[unroll]] for (uint row = 0; row < TURNS; ++row) {                               \
            quad[row % 4] = reader.loads_blocks ? fetched[row][turn % 4] : quad[row % 4]; \
        }                                                                                 \
        uint line = reader.first_depth + turn * reader.depth_step;                        \
        if (reader.stages) {                                                              \
            put(line * (WIDTH + 1) + reader.quad, quad);                                  \
        }                                                                                 \
    }

void stage_slabs(SUM4 a_next[A_TURNS], SUM4 b_next[B_TURNS]) {
    STAGE_SLAB(a_reader, a_next, A_TURNS, put_a, A_WIDTH)
    STAGE_SLAB(b_reader, b_next, B_TURNS, put_b, B_WIDTH)
}

#if REPAIRS
shared uint found_nan;

bool tile_holds_nan() {
    if (gl_LocalInvocationID.x == 0) {
        found_nan = 0;
    }
    barrier();
    const uint step = C_VECTOR ? 4 : 1;
    bool found = false;
    [[unroll]] for (uint turn = 0; turn < OWN_ROWS * OWN_COLUMNS / step; ++turn) {
        uint place = (turn * WORKGROUP_SIZE + gl_LocalInvocationID.x) * step;
        Index row = min(first_row + Index(place / TILE_COLUMNS), p.rows - 1);
        Index column = min(first_column + Index(place % TILE_COLUMNS), p.columns - Index(step));
        Index at = (matrix * p.rows + row) * p.columns + column;
        bool here = any(isnan(C_VECTOR ? load_vector(p.c, at) : SUM4(T_load(p.c, at))));
        found = found || here;
    }
    if (found) {
        atomicOr(found_nan, 1u);
    }
    barrier();
    return found_nan != 0;
}
#endif

void main() {
    if (!locate_product()) {
        return;
    }
#if REPAIRS
    if (!tile_holds_nan()) {
        return;
    }
#endif
    a_reader = make_reader(a_matrix_base, first_row, p.rows, p.a_outer_stride, p.a_depth_stride,
                           A_WIDTH, A_TURNS, A_ALONG_DEPTH, A_VECTOR);
    b_reader = make_reader(b_matrix_base, first_column, p.columns, p.b_outer_stride,
                           p.b_depth_stride, B_WIDTH, B_TURNS, B_ALONG_DEPTH, B_VECTOR);
    multiply_tile();
}
