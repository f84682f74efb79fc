// Attention's gradients, from weights that are computed again. One pass sums over keys for the
// queries and another over queries for the keys and values, so that nothing needs an atomic.

// Of a query, as bits: its shift, its logarithm in base 2, its delta and its dropout stream.
uvec4 read_facts(Index query) {
    Index number = query_number(batch, min(query, p.queries - 1));
    vec2 statistics = uintBitsToFloat(Words2(address_of(p.statistics, number, 8)).value);
    return uvec4(floatBitsToUint(vec2(shift_for(statistics.x), statistics.y * LOG2_OF_E)),
                 load_bits4(address_of(p.deltas, number, 4)), dropout_stream(query));
}

#if OWNS_KEYS
// Neighbouring lanes read neighbouring entries.
#define FACTS_SLOT(column) ((column) / 4 + (column) % 4 * (TILE_WALKED / 4))
#define FACTS walked_facts[FACTS_SLOT(walked_column(j, lane))]
shared uvec4 walked_facts[TILE_WALKED];

void begin_pass() {}

void announce_tile(Index first_walked) {
    uint own = gl_LocalInvocationID.x;
    if (own < TILE_WALKED) {
        walked_facts[FACTS_SLOT(own)] = read_facts(first_walked + Index(own));
    }
}
#else
#define FACTS own_facts[i]
uvec4 own_facts[OWN_ROWS];

void begin_pass() {
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        own_facts[i] = read_facts(OWN_AT);
    }
}

void announce_tile(Index first_walked) {}
#endif

void take_tile(Index first_walked) {
    vec4 weights[OWN_ROWS][QUADS];
    vec4 gradients[OWN_ROWS][QUADS];
    compute_scores(first_walked, weights);
    multiply_rows(VALUE_SIDE, first_walked, gradients);
    FOR_EACH_SCORE {
        uvec4 facts = FACTS;
        vec3 numbers = uintBitsToFloat(facts.xyz);
        float weight = exp2(fma(weights[i][j][lane] - numbers.x, LOG2_OF_E, -numbers.y));
        bool kept = is_kept(facts.w, KEY_AT);
        float gradient = weight * fma(kept ? gradients[i][j][lane] : 0.0, p.keep_scale, -numbers.z);
        gradients[i][j][lane] = gradient;
        weights[i][j][lane] = kept ? weight : 0.0;
#if STORES_SCORE_GRADIENT
        if (chunk == 0 && QUERY_AT < p.queries && KEY_AT < p.keys) {
            Index at = query_number(batch, QUERY_AT) * p.keys + KEY_AT;
            store_bits4(address_of(p.byproduct, at, 4), floatBitsToUint(gradient));
        }
#endif
    }
#if OWNS_KEYS
    accumulate(VALUE_SIDE, first_walked, weights);
#endif
    accumulate(KEY_SIDE, first_walked, gradients);
}

void store_scaled(int side, float factor) {
    float factors[OWN_ROWS];
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        factors[i] = factor;
    }
    store_sums(side, factors);
}

void finish_pass() {
    store_scaled(KEY_SIDE, p.scale);
#if OWNS_KEYS
    store_scaled(VALUE_SIDE, p.keep_scale);
#endif
}
