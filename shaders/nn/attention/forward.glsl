// Attention's output, by a softmax whose maximum and sum are updated tile by tile.

float maxima[OWN_ROWS];
float totals[OWN_ROWS];  // this lane's share
uint streams[OWN_ROWS];

void begin_pass() {
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        maxima[i] = MINUS_INFINITY;
        totals[i] = 0.0;
        streams[i] = dropout_stream(OWN_AT);
    }
}

void announce_tile(Index first_walked) {}

void take_tile(Index first_walked) {
    vec4 weights[OWN_ROWS][QUADS];
    compute_scores(first_walked, weights);
    float largest[OWN_ROWS];
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        vec4 quad = weights[i][0];
        [[unroll]] for (uint j = 1; j < QUADS; ++j) {
            quad = max(quad, weights[i][j]);
        }
        largest[i] = largest_of(quad);
    }
    join_rows(largest, false);
    float factors[OWN_ROWS];
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        bool grows = largest[i] > maxima[i] + RESCALE_SLACK;
        factors[i] = grows ? softmax_term(maxima[i] - largest[i]) : 1.0;
        maxima[i] = grows ? largest[i] : maxima[i];
        vec4 quad = vec4(0);
        [[unroll]] for (uint j = 0; j < QUADS; ++j) {
            weights[i][j] = softmax_term(weights[i][j] - shift_for(maxima[i]));
            quad += weights[i][j];
        }
        totals[i] = fma(totals[i], factors[i], total_of(quad));
    }
    FOR_EACH_SCORE {
        weights[i][j][lane] = is_kept(streams[i], KEY_AT) ? weights[i][j][lane] : 0.0;
    }
    rescale(factors);
    accumulate(VALUE_SIDE, first_walked, weights);
}

void finish_pass() {
    join_rows(totals, true);
    float factors[OWN_ROWS];
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        bool sees_nothing = totals[i] == 0.0;
        factors[i] = sees_nothing ? 0.0 : p.keep_scale / totals[i];
        if (row_lane() == 0 && chunk == 0 && OWN_AT < p.queries) {
            vec2 statistics = vec2(maxima[i], sees_nothing ? 0.0 : math_log(totals[i]));
            Words2(address_of(p.byproduct, query_number(result_batch, OWN_AT), 8)).value =
                floatBitsToUint(statistics);
        }
    }
    store_sums(VALUE_SIDE, factors);
}
