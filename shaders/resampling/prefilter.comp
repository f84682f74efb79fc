// Applies one pole of a B-spline's prefilter along the middle axis of (outer, extent, inner).
//
// The filter is a recursion forwards and one backwards, and forgets a sample after `horizon` steps.
// So an invocation takes SEGMENT samples of a line, and starts both recursions that far away, in
// the line's continuation where it ends. The source has any strides, and the result is C-ordered.
//
// STAGED is for `inner` of 1. A workgroup then moves its segments through shared memory, as a
// stretch of the continued lines laid end to end. `segments` includes those of the continuations.

#include "math/product.glsl"
#include "resampling/fold.glsl"
#include "resampling/numbers.glsl"

parameters {
    Input source;
    Output result;
    InOut spoiled;
    uint64_t pole;
    uint64_t gain;
    uint64_t turning_gain;
    int horizon;
    int skip;
    Index outer;
    Index extent;
    Divisor inner;
    Divisor segments;
    Divisor pitch;
    Divisor period;
    Index bias;
    Index outer_stride;
    Index stride;
    Index inner_stride;
    Index reach;
};

R load_continued(Index line_start, Index position) {
    Index at = folded(position + p.bias, p.extent, p.period, p.skip);
    return load_real(p.source, line_start + at * p.stride);
}

R values[SEGMENT];

#if STAGED
#define STRETCH (WORKGROUP_SIZE * SEGMENT)
// SEGMENT is odd, so the invocations read different banks.
shared R stage[STRETCH + 2 * LONGEST_HORIZON];

R sample_at(int step) { return stage[int(gl_LocalInvocationID.x) * SEGMENT + p.horizon + step]; }
#else
Index line_start;
Index first;

R sample_at(int step) { return load_continued(line_start, first + step); }
#endif

void filter_segment(Index line) {
    R pole = real_parameter(p.pole);
    [[unroll]] for (int step = 0; step < SEGMENT; ++step) {
        values[step] = sample_at(step);
    }
    R forwards = R(0);
    R backwards = R(0);
    for (int left = p.horizon; left > 0; left -= HORIZON_STEP) {
        [[unroll]] for (int step = 0; step < HORIZON_STEP; ++step) {
            forwards = multiply_add(pole, forwards, sample_at(step - left));
            backwards = multiply_add(pole, backwards, sample_at(SEGMENT - 1 + left - step));
        }
    }
    [[unroll]] for (int step = 0; step < SEGMENT; ++step) {
        forwards = multiply_add(pole, forwards, values[step]);
        values[step] = forwards;
    }
    // What the backward recursion would have made of the forward one's results past the segment.
    backwards = multiply_add(pole, forwards, backwards) * real_parameter(p.turning_gain);
    [[unroll]] for (int step = SEGMENT - 1; step >= 0; --step) {
        backwards = multiply_add(pole, backwards, values[step]);
        values[step] = backwards * real_parameter(p.gain);
    }
    if (p.extent > SEGMENT && !math_isfinite(backwards)) {
        store_bits8(address_of(p.spoiled, line, 8), 1ul);
    }
}

#if STAGED
void stage_sample(int at) {
    Index line = workgroup_index() * STRETCH + at;
    Index position = split_off(line, p.pitch) - p.horizon;
    stage[at] = load_continued(min(line, p.outer - 1) * p.outer_stride, position);
}

void main() {
    int lane = int(gl_LocalInvocationID.x);
    [[unroll]] for (int step = 0; step < SEGMENT; ++step) {
        stage_sample(step * WORKGROUP_SIZE + lane);
    }
    if (lane < 2 * p.horizon) {
        stage_sample(STRETCH + lane);
    }
    barrier();
    Index own_line = invocation_index();
    bool has_samples = split_off(own_line, p.segments) * SEGMENT < p.extent && own_line < p.outer;
    if (has_samples) {
        filter_segment(own_line);
    }
    barrier();
    if (has_samples) {
        [[unroll]] for (int step = 0; step < SEGMENT; ++step) {
            stage[lane * SEGMENT + step] = values[step];
        }
    }
    barrier();
    for (int at = lane; at < STRETCH; at += WORKGROUP_SIZE) {
        Index line = workgroup_index() * STRETCH + at;
        Index position = split_off(line, p.pitch);
        if (line < p.outer && position < p.extent) {
            R_store(p.result, line * p.extent + position, stage[at]);
        }
    }
}
#else
void main() {
    Index block = invocation_index();
    Index column = split_off(block, p.inner);
    first = split_off(block, p.segments) * SEGMENT;
    if (block >= p.outer) {
        return;
    }
    line_start = block * p.outer_stride + column * p.inner_stride;
    filter_segment(block * p.inner.value + column);
    Index start = (block * p.extent + first) * p.inner.value + column;
    [[unroll]] for (int step = 0; step < SEGMENT; ++step) {
        if (first + step < p.extent) {
            R_store(p.result, start + step * p.inner.value, values[step]);
        }
    }
}
#endif
