// Feeds tile.glsl through the interface of cooperative_tile.glsl, with runs of four, so that one
// kernel serves both. A's runs must lie along its outer axis. If B's lie along the depth, an
// invocation must have four turns.

#define INTERLEAVED B_ALONG_DEPTH
#define WHOLE_SLABS false
#include "matmul/tile.glsl"

#define RUN 4
#define Run SUM4

Run fetch_a(Index row, Index depth);
Run fetch_b(Index column, Index depth);

Run load_run(uint64_t base, Index offset, bool present) {
    return present ? load_vector(base, offset) : SUM4(0);
}

Run gather_run(uint64_t base, Index offset, Index stride, Index count, bool all_or_none) {
    Run run = SUM4(0);
    [[unroll]] for (int lane = 0; lane < RUN; ++lane) {
        if (count > (all_or_none ? 0 : lane)) {
            run[lane] = T_load(base, offset + lane * stride);
        }
    }
    return run;
}

// The quad and the line of a slab that the invocation stages in a turn.
uvec2 place_of(uint turn, uint width, bool along_depth, bool gathered) {
    uint own = gl_LocalInvocationID.x;
    if (along_depth) {
        return uvec2(own % width, own / width * 4 + turn);
    }
    if (gathered) {
        return uvec2(own / TILE_DEPTH + turn * (WORKGROUP_SIZE / TILE_DEPTH), own % TILE_DEPTH);
    }
    return uvec2(own % width, own / width + turn * (WORKGROUP_SIZE / width));
}

void fetch_slabs(Index depth, out SUM4 a_next[A_TURNS], out SUM4 b_next[B_TURNS]) {
    [[unroll]] for (uint turn = 0; turn < A_TURNS; ++turn) {
        uvec2 place = place_of(turn, A_WIDTH, false, A_GATHERED);
        a_next[turn] = fetch_a(first_row + Index(4 * place.x), depth + Index(place.y));
    }
    [[unroll]] for (uint turn = 0; turn < B_TURNS; ++turn) {
        uvec2 place = place_of(B_ALONG_DEPTH ? 0 : turn, B_WIDTH, B_ALONG_DEPTH, B_GATHERED);
        uint column = B_ALONG_DEPTH ? place.x + turn * B_WIDTH : 4 * place.x;
        b_next[turn] = fetch_b(first_column + Index(column), depth + Index(place.y));
    }
}

void stage_slabs(SUM4 a_next[A_TURNS], SUM4 b_next[B_TURNS]) {
    [[unroll]] for (uint turn = 0; turn < A_TURNS; ++turn) {
        uvec2 place = place_of(turn, A_WIDTH, false, A_GATHERED);
        put_a(place.y * (A_WIDTH + 1) + place.x, a_next[turn]);
    }
    [[unroll]] for (uint turn = 0; turn < B_TURNS; ++turn) {
        SUM4 quad = b_next[turn];
        [[unroll]] for (uint lane = 0; lane < B_TURNS; ++lane) {
            quad[lane % 4] = B_ALONG_DEPTH ? b_next[lane][turn % 4] : quad[lane % 4];
        }
        uvec2 place = place_of(turn, B_WIDTH, B_ALONG_DEPTH, B_GATHERED);
        put_b(place.y * (B_WIDTH + 1) + place.x, quad);
    }
}
