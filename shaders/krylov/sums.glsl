// Adds up SUMS values of T over a workgroup, in a fixed order.

shared T lane_sums[SUMS][WORKGROUP_SIZE];

// The first invocation gets the totals. The whole workgroup must call this, and pass a barrier
// before it does so again.
void add_across(inout T sums[SUMS]) {
    uint own = gl_LocalInvocationID.x;
    for (uint distance = WORKGROUP_SIZE / 2; distance > 0; distance /= 2) {
        if (own >= distance && own < 2 * distance) {
            [[unroll]] for (int at = 0; at < SUMS; ++at) {
                lane_sums[at][own] = sums[at];
            }
        }
        barrier();
        if (own < distance) {
            [[unroll]] for (int at = 0; at < SUMS; ++at) {
                sums[at] += lane_sums[at][own + distance];
            }
        }
    }
}

void clear(out T sums[SUMS]) {
    [[unroll]] for (int at = 0; at < SUMS; ++at) {
        sums[at] = T(0);
    }
}

// `partials` has a row of `parts` for each sum.
void store_partials(uint64_t partials, Index first_row, Index parts, Index part, T sums[SUMS]) {
    add_across(sums);
    if (gl_LocalInvocationID.x == 0) {
        [[unroll]] for (int at = 0; at < SUMS; ++at) {
            T_store(partials, (first_row + at) * parts + part, sums[at]);
        }
    }
}

void add_partials(uint64_t partials, Index first_row, Index parts, out T sums[SUMS]) {
    clear(sums);
    for (Index part = Index(gl_LocalInvocationID.x); part < parts; part += WORKGROUP_SIZE) {
        [[unroll]] for (int at = 0; at < SUMS; ++at) {
            sums[at] += T_load(partials, (first_row + at) * parts + part);
        }
    }
    add_across(sums);
}
