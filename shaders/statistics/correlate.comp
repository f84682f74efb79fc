// Sums of products of `taps` with each stretch of a signal. A workgroup takes TILE neighbouring
// results and one part of the taps, and writes into that part's row of `result`.
//
// The taps pass through shared memory a chunk at a time, with the samples that they meet. An
// invocation holds SPAN neighbouring sums, so that a sample is read once for SPAN products. SPAN is
// odd, which spreads those reads over the banks. The first stretch starts `before` places ahead of
// the signal. Terms outside the signal are left out, since zero times an infinite tap is NaN.

parameters {
    Input signal;
    Input taps;
    Output result;
    Index signal_stride;
    Index tap_stride;
    Index sample_count;
    Index tap_count;
    Index result_count;
    Index before;
    Index part_length;
    Index reach;  // beyond every position that is computed
    Divisor tiles;
};

const int TILE = SPAN * WORKGROUP_SIZE;

shared T samples[TILE + CHUNK];
shared T weights[CHUNK];

#if T_IS_BOOL
T plus(T a, T b) { return a || b; }
T multiply_add(T a, T b, T sum) { return sum || (a && b); }
#else
T plus(T a, T b) { return a + b; }

T multiply_add(T a, T b, T sum) {
#if T_IS_COMPLEX
    return fma(a.xx, b, fma(T(-a.y, a.y), b.yx, sum));
#elif T_IS_FLOAT
    return fma(a, b, sum);
#else
    return a * b + sum;
#endif
}
#endif

// What the present chunk has: so many taps, and the samples from `lowest` to before `highest`.
int width;
int lowest;
int highest;

T window[2 * SPAN - 1];
T sums[SPAN];

// Adds the terms of SPAN taps. `window` starts with their first SPAN - 1 samples, and so it ends
// for the next taps.
void slide(int first_tap, bool is_checked) {
    int first = SPAN * int(gl_LocalInvocationID.x) + first_tap;
    [[unroll]] for (int tap = 0; tap < SPAN; ++tap) {
        window[SPAN - 1 + tap] = samples[first + SPAN - 1 + tap];
        T weight = weights[first_tap + tap];
        [[unroll]] for (int own = 0; own < SPAN; ++own) {
            int at = first + tap + own;
            bool counts = !is_checked || (first_tap + tap < width && at >= lowest && at < highest);
            sums[own] = counts ? multiply_add(window[tap + own], weight, sums[own]) : sums[own];
        }
    }
    [[unroll]] for (int at = 0; at < SPAN - 1; ++at) {
        window[at] = window[SPAN + at];
    }
}

void stage(Index first_sample, Index first_tap) {
    int own = int(gl_LocalInvocationID.x);
    [[unroll]] for (int step = 0; step < TILE + CHUNK; step += WORKGROUP_SIZE) {
        if (step + own < TILE + CHUNK) {
            Index at = first_sample + clamp(step + own, lowest, highest - 1);
            samples[step + own] = T_load(p.signal, at * p.signal_stride);
        }
    }
    for (int at = own; at < width; at += WORKGROUP_SIZE) {
        weights[at] = T_load(p.taps, (first_tap + at) * p.tap_stride);
    }
}

void sum_chunk() {
    [[unroll]] for (int at = 0; at < SPAN; ++at) {
        sums[at] = T(0);
        window[at] = samples[SPAN * int(gl_LocalInvocationID.x) + at];
    }
    int tap = 0;
    if (lowest == 0 && highest == TILE + width - 1) {
        for (; tap + SPAN <= width; tap += SPAN) {
            slide(tap, false);
        }
    }
    for (; tap < width; tap += SPAN) {
        slide(tap, true);
    }
}

void main() {
    Index part = workgroup_index();
    Index first_result = split_off(part, p.tiles) * TILE;
    Index begin = part * p.part_length;
    if (begin >= p.tap_count) {
        return;
    }
    T totals[SPAN];
    [[unroll]] for (int at = 0; at < SPAN; ++at) {
        totals[at] = T(0);
    }
    Index end = min(begin + p.part_length, p.tap_count);
    for (Index first_tap = begin; first_tap < end; first_tap += CHUNK) {
        Index first_sample = first_result + first_tap - p.before;
        width = int(min(end - first_tap, Index(CHUNK)));
        lowest = int(clamp(-first_sample, Index(0), Index(TILE + CHUNK)));
        highest = int(clamp(p.sample_count - first_sample, Index(0), Index(TILE + width - 1)));
        if (lowest < highest) {
            stage(first_sample, first_tap);
            barrier();
            sum_chunk();
            barrier();
            [[unroll]] for (int at = 0; at < SPAN; ++at) {
                totals[at] = plus(totals[at], sums[at]);
            }
        }
    }

    // By way of shared memory, so that neighbouring invocations write neighbouring results.
    int own = int(gl_LocalInvocationID.x);
    [[unroll]] for (int at = 0; at < SPAN; ++at) {
        samples[SPAN * own + at] = totals[at];
    }
    barrier();
    [[unroll]] for (int step = 0; step < TILE; step += WORKGROUP_SIZE) {
        Index at = first_result + step + own;
        if (at < p.result_count) {
            T_store(p.result, part * p.result_count + at, samples[step + own]);
        }
    }
}
