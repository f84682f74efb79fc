// One pass of attention, without the matrix of scores. A workgroup computes WIDTH columns of the
// results for TILE_OWN rows of one head, and walks the rows opposite TILE_WALKED at a time.
// With SIDE above 0 it needs cooperative matrices of T, and subgroups.

#include "nn/attention/problem.glsl"
#if SIDE > 0
#include "nn/attention/matrices.glsl"
#ifdef ROWS_HELD
#include "nn/attention/held_scores.glsl"
#else
#include "nn/attention/passed_scores.glsl"
#endif
#else
#include "nn/attention/registers.glsl"
#endif
#include "nn/attention/scores.glsl"
#if PASS == FORWARD
#include "nn/attention/forward.glsl"
#else
#include "nn/attention/backward.glsl"
#endif

void main() {
    Index rest = workgroup_index();
    Index tile = split_off(rest, p.tiles);
    own_head = split_off(rest, p.own_heads);
    Index result_batches = p.batches * p.splits;
    int width = OWNS_KEYS ? max(p.widths[0], p.widths[1]) : p.widths[PASS == FORWARD ? 1 : 0];
    if (rest / result_batches * WIDTH >= width) {
        return;
    }
    chunk = int(rest / result_batches);
    result_batch = rest % result_batches;
    batch = result_batch % p.batches;

    // Under a causal mask, the tiles with the most work go first.
    first_own = (OWNS_KEYS ? tile : p.tiles.value - 1 - tile) * TILE_OWN;
#if OWNS_KEYS
    Index begin = max(first_own - p.diagonal, 0);
    Index end = p.queries;
    Index first_head = own_head * p.group;
    Index heads = p.group;
#else
    Index begin = result_batch / p.batches * p.split_length;
    Index end = min(min(begin + p.split_length, p.keys), first_own + TILE_OWN + p.diagonal);
    Index first_head = own_head / p.group;
    const Index heads = 1;
#endif
    begin_workgroup();
    begin_pass();
    for (Index head = 0; head < heads; ++head) {
        walked_head = first_head + head;
        prefetch_tile(begin);
        for (Index first_walked = begin; first_walked < end; first_walked += TILE_WALKED) {
            barrier();
            announce_tile(first_walked);
            stage_tile();
            prefetch_tile(first_walked + TILE_WALKED);
            take_tile(first_walked);
        }
    }
    finish_pass();
}
