// Multiplies one tile of 16-bit operands with cooperative matrices of MATRIX_ROWS by
// MATRIX_COLUMNS by MATRIX_DEPTH, summing in float32. Needs subgroups of SUBGROUP_SIZE.
//
// The kernel supplies runs of eight elements, which lie along the depth if x_ALONG_DEPTH and else
// along the outer axis. A slab is made of lines of runs. Neighbouring invocations fetch the runs of
// one line, or with x_GATHERED the same run of neighbouring lines, which suits runs whose own
// elements lie far apart in memory.

#include "matmul/matrix_types.glsl"
#pragma use_vulkan_memory_model

#define RUN 8

// Gathered elements are paired only when they are staged, so that nothing waits for the loads.
struct Run {
    uvec4 words;
    uvec4 upper_halves;
};

// The run that starts there, with zeros past the matrix's edges and from depth_end.
Run fetch_a(Index row, Index depth);
Run fetch_b(Index column, Index depth);

Run load_run(uint64_t base, Index offset, bool present) {
    Run run = Run(uvec4(0), uvec4(0));
    if (present) {
        run.words = Words4(address_of(base, offset, 2)).value;
    }
    return run;
}

uvec2 load_quad(uint64_t base, Index offset, bool present) {
    return present ? Words2(address_of(base, offset, 2)).value : uvec2(0);
}

Run gather_run(uint64_t base, Index offset, Index stride, Index count, bool all_or_none) {
    Run run = Run(uvec4(0), uvec4(0));
    [[unroll]] for (int pair = 0; pair < RUN / 2; ++pair) {
        if (count > (all_or_none ? 0 : 2 * pair)) {
            run.words[pair] = load_bits2(address_of(base, offset + 2 * pair * stride, 2));
        }
        if (count > (all_or_none ? 0 : 2 * pair + 1)) {
            run.upper_halves[pair] = load_bits2(address_of(base, offset + (2 * pair + 1) * stride, 2));
        }
    }
    return run;
}

const uint A_LINES = A_ALONG_DEPTH ? TILE_ROWS : TILE_DEPTH;
const uint B_LINES = B_ALONG_DEPTH ? TILE_COLUMNS : TILE_DEPTH;
const uint A_RUNS = TILE_ROWS * TILE_DEPTH / RUN / A_LINES;
const uint B_RUNS = TILE_COLUMNS * TILE_DEPTH / RUN / B_LINES;
const uint A_TURNS = (A_LINES * A_RUNS + WORKGROUP_SIZE - 1) / WORKGROUP_SIZE;
const uint B_TURNS = (B_LINES * B_RUNS + WORKGROUP_SIZE - 1) / WORKGROUP_SIZE;
const uint MATRICES_DOWN = OWN_ROWS / MATRIX_ROWS;
const uint MATRICES_ACROSS = OWN_COLUMNS / MATRIX_COLUMNS;
const uint OWN_MATRICES = MATRICES_DOWN * MATRICES_ACROSS;
const uint COLUMN_STEP = 1;

// The extra run in each line spreads the lines over the banks. Afterwards each subgroup passes its
// sums through the same memory, one band of matrices at a time.
const uint B_SLAB = A_LINES * (A_RUNS + 1);
const uint SLABS = B_SLAB + B_LINES * (B_RUNS + 1);
const uint BAND_QUADS = MATRIX_ROWS * OWN_COLUMNS / 4;
const uint BANDS = WORKGROUP_SIZE / SUBGROUP_SIZE * BAND_QUADS;
shared uvec4 staged[SLABS > BANDS ? SLABS : BANDS];

#define AMatrix coopmat<float16_t, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_DEPTH, gl_MatrixUseA>
#define BMatrix coopmat<float16_t, gl_ScopeSubgroup, MATRIX_DEPTH, MATRIX_COLUMNS, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_COLUMNS, gl_MatrixUseAccumulator>
#define ROW_MAJOR gl_CooperativeMatrixLayoutRowMajor
#define COLUMN_MAJOR gl_CooperativeMatrixLayoutColumnMajor

// The line and the run that the invocation stages in a turn.
uvec2 place_of(uint turn, uint lines, uint runs, bool gathered) {
    uint own = gl_LocalInvocationID.x;
    uint side = gathered ? lines : runs;
    uint skipped = turn * WORKGROUP_SIZE;
    uvec2 place = uvec2(own / side + skipped / side, own % side + skipped % side);
    if (!gathered && runs < 8 && WORKGROUP_SIZE >= 8 * runs) {
        // Eight neighbours store at once. Their lines lie `runs` apart, so that their banks differ.
        uint together = max(8 / runs, 1);
        uint line = own / side;
        place.x += line % (together) * runs + line % 8 / (together) - line % 8;
    }
    return gathered ? place.yx : place;
}

// A small slab has fewer runs than the workgroup has invocations.
bool has_work(uint runs_in_slab) {
    return runs_in_slab >= WORKGROUP_SIZE || gl_LocalInvocationID.x < runs_in_slab;
}

#define FETCH_SLAB(X, next, fetch, first, depth)                                    \
    [[unroll]] for (uint turn = 0; turn < X##_TURNS; ++turn) {                      \
        uvec2 place = place_of(turn, X##_LINES, X##_RUNS, X##_GATHERED);            \
        uvec2 at = X##_ALONG_DEPTH ? place * uvec2(1, RUN) : place.yx * uvec2(RUN, 1); \
        if (has_work(X##_LINES * X##_RUNS)) {                                       \
            next[turn] = fetch(first + Index(at.x), depth + Index(at.y));           \
        }                                                                           \
    }

#define STAGE_SLAB(X, next, slab)                                         \
    [[unroll]] for (uint turn = 0; turn < X##_TURNS; ++turn) {            \
        uvec2 place = place_of(turn, X##_LINES, X##_RUNS, X##_GATHERED);  \
        if (has_work(X##_LINES * X##_RUNS)) {                             \
            staged[slab + place.x * (X##_RUNS + 1) + place.y] =           \
                next[turn].words | next[turn].upper_halves << 16;         \
        }                                                                 \
    }

uint run_at(uint outer, uint depth, uint runs, bool along_depth) {
    return along_depth ? outer * (runs + 1) + depth / RUN : depth * (runs + 1) + outer / RUN;
}

AMatrix load_a(uint first, uint down, uint line) {
    AMatrix loaded;
    uint at = first + run_at(down * MATRIX_ROWS, line, A_RUNS, A_ALONG_DEPTH);
    coopMatLoad(loaded, staged, at, A_RUNS + 1, A_ALONG_DEPTH ? ROW_MAJOR : COLUMN_MAJOR);
    return loaded;
}

BMatrix load_b(uint first, uint across, uint line) {
    BMatrix loaded;
    uint at = first + run_at(across * MATRIX_COLUMNS, line, B_RUNS, B_ALONG_DEPTH);
    coopMatLoad(loaded, staged, at, B_RUNS + 1, B_ALONG_DEPTH ? COLUMN_MAJOR : ROW_MAJOR);
    return loaded;
}

#if defined(HALVES) && HALVES
// Matrices of high parts alternate with their low parts. Matrix units truncate as they sum, an error
// that would grow with the depth, so they sum one slab and an ordinary addition takes it from there.
void multiply_slabs(uint a_first, uint b_first, inout Sums sums[OWN_MATRICES]) {
    const uint STEPS = TILE_DEPTH / MATRIX_DEPTH;
    BMatrix b_matrices[MATRICES_ACROSS * STEPS];
    [[unroll]] for (uint at = 0; at < MATRICES_ACROSS * STEPS; ++at) {
        b_matrices[at] = load_b(b_first, at / STEPS, at % STEPS * MATRIX_DEPTH);
    }
    [[unroll]] for (uint i = 0; i < MATRICES_DOWN; ++i) {
        AMatrix a_matrices[STEPS];
        [[unroll]] for (uint at = 0; at < STEPS; ++at) {
            a_matrices[at] = load_a(a_first, i, at * MATRIX_DEPTH);
        }
        [[unroll]] for (uint j = 0; j < MATRICES_ACROSS; ++j) {
            Sums part = Sums(0.0);
            [[unroll]] for (uint at = 0; at < STEPS; ++at) {
                part = coopMatMulAdd(a_matrices[at], b_matrices[j * STEPS + (at ^ 1)], part);
            }
            part = part * (1.0 / LOW_SCALE);
            [[unroll]] for (uint at = 0; at < STEPS; at += 2) {
                part = coopMatMulAdd(a_matrices[at], b_matrices[j * STEPS + at], part);
            }
            sums[i * MATRICES_ACROSS + j] = sums[i * MATRICES_ACROSS + j] + part;
        }
    }
}
#else
void multiply_slabs(uint a_first, uint b_first, inout Sums sums[OWN_MATRICES]) {
    TILE_LOOP for (uint line = 0; line < TILE_DEPTH; line += MATRIX_DEPTH) {
        BMatrix b_matrices[MATRICES_ACROSS];
        [[unroll]] for (uint j = 0; j < MATRICES_ACROSS; ++j) {
            b_matrices[j] = load_b(b_first, j, line);
        }
        [[unroll]] for (uint i = 0; i < MATRICES_DOWN; ++i) {
            AMatrix a_matrix = load_a(a_first, i, line);
            [[unroll]] for (uint j = 0; j < MATRICES_ACROSS; ++j) {
                uint at = i * MATRICES_ACROSS + j;
                sums[at] = coopMatMulAdd(a_matrix, b_matrices[j], sums[at]);
            }
        }
    }
}
#endif

void multiply_tile() {
    Run a_next[A_TURNS];
    Run b_next[B_TURNS];
    Sums sums[OWN_MATRICES];
    FETCH_SLAB(A, a_next, fetch_a, first_row, depth_begin)
    FETCH_SLAB(B, b_next, fetch_b, first_column, depth_begin)

    uint own_row = gl_SubgroupID / (TILE_COLUMNS / OWN_COLUMNS) * OWN_ROWS;
    uint own_column = gl_SubgroupID % (TILE_COLUMNS / OWN_COLUMNS) * OWN_COLUMNS;
    uint a_first = run_at(own_row, 0, A_RUNS, A_ALONG_DEPTH);
    uint b_first = B_SLAB + run_at(own_column, 0, B_RUNS, B_ALONG_DEPTH);
    [[unroll]] for (uint at = 0; at < OWN_MATRICES; ++at) {
        sums[at] = Sums(0.0);
    }
    for (Index depth = depth_begin; depth < depth_end; depth += Index(TILE_DEPTH)) {
        STAGE_SLAB(A, a_next, 0)
        STAGE_SLAB(B, b_next, B_SLAB)
#if !FETCHES_EARLY
        barrier();
#endif
        FETCH_SLAB(A, a_next, fetch_a, first_row, depth + Index(TILE_DEPTH))
        FETCH_SLAB(B, b_next, fetch_b, first_column, depth + Index(TILE_DEPTH))
#if FETCHES_EARLY
        barrier();
#endif
        multiply_slabs(a_first, b_first, sums);
        barrier();
    }

    uint band = gl_SubgroupID * BAND_QUADS;
    uint width = OWN_COLUMNS / 4;
    [[unroll]] for (uint i = 0; i < MATRICES_DOWN; ++i) {
        [[unroll]] for (uint j = 0; j < MATRICES_ACROSS; ++j) {
            uint at = band + j * MATRIX_COLUMNS / 4;
            coopMatStore(sums[i * MATRICES_ACROSS + j], staged, at, OWN_COLUMNS / 4, ROW_MAJOR);
        }
        subgroupBarrier();
        for (uint at = gl_SubgroupInvocationID; at < BAND_QUADS; at += SUBGROUP_SIZE) {
            write_quad(first_row + Index(own_row + i * MATRIX_ROWS + at / width),
                       first_column + Index(own_column + at % width * 4),
                       uintBitsToFloat(staged[band + at]));
        }
        subgroupBarrier();
    }
}
