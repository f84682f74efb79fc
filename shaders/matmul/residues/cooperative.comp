// Multiplies planes of bytes with int8 cooperative matrices; see product.glsl. Needs four subgroups
// of SUBGROUP_SIZE, each of which takes a quarter of the tile.

#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#pragma use_vulkan_memory_model

#include "matmul/residues/product.glsl"

// Shared memory is addressed in pieces, which a line of a matrix must not be shorter than.
#if MATRIX_DEPTH >= 16
#define Piece uvec4
#define PIECE_BYTES 16
#else
#define Piece uvec2
#define PIECE_BYTES 8
#endif

const uint OWN = TILE / 2;
const uint DOWN = OWN / MATRIX_ROWS;
const uint ACROSS = OWN / MATRIX_COLUMNS;
const uint TURNS = SLAB_RUNS / WORKGROUP_SIZE;
// The extra run spreads the lines over the banks.
const uint LINE = (SLAB_DEPTH + 16) / PIECE_BYTES;
const uint SLAB = TILE * LINE;
// Afterwards each subgroup passes its sums through the same memory, a band of matrices at a time.
const uint BAND_LINE = OWN * 4 / PIECE_BYTES;
const uint BAND = MATRIX_ROWS * BAND_LINE;
shared Piece staged[2 * SLAB > 4 * BAND ? 2 * SLAB : 4 * BAND];

#define AMatrix coopmat<int8_t, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_DEPTH, gl_MatrixUseA>
#define BMatrix coopmat<int8_t, gl_ScopeSubgroup, MATRIX_DEPTH, MATRIX_COLUMNS, gl_MatrixUseB>
#define Sums coopmat<int, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_COLUMNS, gl_MatrixUseAccumulator>

#if PIECE_BYTES == 16
void put_run(uint run, uvec4 words) { staged[run] = words; }
uvec4 get_run(uint run) { return staged[run]; }
#else
void put_run(uint run, uvec4 words) {
    staged[2 * run] = words.xy;
    staged[2 * run + 1] = words.zw;
}
uvec4 get_run(uint run) { return uvec4(staged[2 * run], staged[2 * run + 1]); }
#endif

// The line and the run that the invocation moves first. Eight neighbours store at once, and their
// lines lie LINE_RUNS apart so that their banks differ.
uvec2 own_place() {
    uint line = gl_LocalInvocationID.x / LINE_RUNS;
    const uint together = 8 / LINE_RUNS;
    return uvec2(line % together * LINE_RUNS + line % 8 / together + line / 8 * 8,
                 gl_LocalInvocationID.x % LINE_RUNS);
}

void fetch_slab(uint64_t own_first_run, out uvec4 runs[TURNS]) {
    [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {
        runs[turn] = Words4(own_first_run + 16 * WORKGROUP_SIZE * turn).value;
    }
}

void multiply_slabs(uint a_first, uint b_first, inout Sums sums[DOWN * ACROSS]) {
    [[unroll]] for (uint at = 0; at < SLAB_DEPTH / PIECE_BYTES; at += MATRIX_DEPTH / PIECE_BYTES) {
        BMatrix b_matrices[ACROSS];
        [[unroll]] for (uint j = 0; j < ACROSS; ++j) {
            coopMatLoad(b_matrices[j], staged, b_first + j * MATRIX_COLUMNS * LINE + at, LINE,
                        gl_CooperativeMatrixLayoutColumnMajor);
        }
        [[unroll]] for (uint i = 0; i < DOWN; ++i) {
            AMatrix a_matrix;
            coopMatLoad(a_matrix, staged, a_first + i * MATRIX_ROWS * LINE + at, LINE,
                        gl_CooperativeMatrixLayoutRowMajor);
            [[unroll]] for (uint j = 0; j < ACROSS; ++j) {
                sums[i * ACROSS + j] = coopMatMulAdd(a_matrix, b_matrices[j], sums[i * ACROSS + j]);
            }
        }
    }
}

void main() {
    if (!locate_product()) {
        return;
    }
    uvec2 place = own_place();
    uint own_bytes = 16 * (place.x * LINE_RUNS + place.y);
    uint64_t a = a_slabs + own_bytes;
    uint64_t b = b_slabs + own_bytes;
    uvec4 a_next[TURNS];
    uvec4 b_next[TURNS];
    fetch_slab(a, a_next);
    fetch_slab(b, b_next);
    Sums sums[DOWN * ACROSS];
    [[unroll]] for (uint at = 0; at < DOWN * ACROSS; ++at) {
        sums[at] = Sums(0);
    }
    uint own_row = gl_SubgroupID / 2 * OWN;
    uint own_column = gl_SubgroupID % 2 * OWN;
    for (Index left = p.slabs; left > 0; --left) {
        [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {
            uint run = (place.x + turn * WORKGROUP_SIZE / LINE_RUNS) * (LINE_RUNS + 1) + place.y;
            put_run(run, a_next[turn]);
            put_run(run + TILE * (LINE_RUNS + 1), b_next[turn]);
        }
        uint step = left > 1 ? TILE * SLAB_DEPTH : 0;
        fetch_slab(a += step, a_next);
        fetch_slab(b += step, b_next);
        barrier();
        multiply_slabs(own_row * LINE, SLAB + own_column * LINE, sums);
        barrier();
    }

    uint band = gl_SubgroupID * BAND;
    [[unroll]] for (uint i = 0; i < DOWN; ++i) {
        [[unroll]] for (uint j = 0; j < ACROSS; ++j) {
            coopMatStore(sums[i * ACROSS + j], staged, band + j * MATRIX_COLUMNS * 4 / PIECE_BYTES,
                         BAND_LINE, gl_CooperativeMatrixLayoutRowMajor);
        }
        subgroupBarrier();
        for (uint at = gl_SubgroupInvocationID; at < MATRIX_ROWS * OWN / 4; at += SUBGROUP_SIZE) {
            write_quad(own_row + i * MATRIX_ROWS + at / (OWN / 4), own_column + at % (OWN / 4) * 4,
                       ivec4(get_run(band * PIECE_BYTES / 16 + at)));
        }
        subgroupBarrier();
    }
    report_doubt();
}
