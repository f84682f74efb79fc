// What happens to a tile of scores between the products: scaling, masks and dropout.

#include "nn/exponential.glsl"

#define FOR_EACH_SCORE                                    \
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i)        \
        [[unroll]] for (uint j = 0; j < QUADS; ++j)       \
            [[unroll]] for (uint lane = 0; lane < 4; ++lane)
#define OWN_AT (first_own + Index(own_row(i)))
#define WALKED_AT (first_walked + Index(walked_column(j, lane)))
#define QUERY_AT (OWNS_KEYS ? WALKED_AT : OWN_AT)
#define KEY_AT (OWNS_KEYS ? OWN_AT : WALKED_AT)

void compute_scores(Index first_walked, out vec4 scores[OWN_ROWS][QUADS]) {
    multiply_rows(KEY_SIDE, first_walked, scores);
#if MASKED
    Index head_offset = batch * p.mask_strides[0] + query_head() * p.mask_strides[1];
#endif
    FOR_EACH_SCORE {
        float score = scores[i][j][lane] * p.scale;
#if MASKED
        M entry = M_load(p.mask, head_offset + min(QUERY_AT, p.queries - 1) * p.mask_strides[2] +
                                     min(KEY_AT, p.keys - 1) * p.mask_strides[3]);
#if M_IS_BOOL
        score = entry ? score : MINUS_INFINITY;
#else
        score += entry;
#endif
#endif
        scores[i][j][lane] = score;
    }
    Index first_query = OWNS_KEYS ? first_walked : first_own;
    Index last_key = OWNS_KEYS ? first_own + TILE_OWN - 1 : first_walked + TILE_WALKED - 1;
    bool whole = first_walked + TILE_WALKED <= WALKED_COUNT && last_key - first_query <= p.diagonal;
    [[dont_flatten]] if (!whole) {
        FOR_EACH_SCORE {
            bool seen = WALKED_AT < WALKED_COUNT && KEY_AT - QUERY_AT <= p.diagonal;
            scores[i][j][lane] = seen ? scores[i][j][lane] : MINUS_INFINITY;
        }
    }
}

// Dropout is a hash of the seed and the position, so every pass finds the same choices.
// fused.attention_dropout_mask computes the same.
uint scramble(uint bits) {
    bits = (bits ^ bits >> 16) * 0x85EBCA6Bu;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35u;
    return bits ^ bits >> 16;
}

uint dropout_stream(Index query) {
#if DROPS
    uvec2 seed = Words2(p.seed).value;
    return scramble(scramble(uint(query_number(batch, query)) ^ seed.x) + seed.y);
#else
    return 0u;
#endif
}

bool is_kept(uint stream, Index key) {
    return DROPS == 0 || scramble(stream ^ uint(key) * 0x9E3779B9u) >= p.drop_below;
}
