// The step before or AFTER the Fourier transform inside a cosine or sine transform of `points`
// points, along the middle axis of (outer, extent, inner). An invocation makes BATCH elements of
// the C-ordered result. The source has any strides. _ops/fft/cosine_steps.py has the same steps.
//
// T is complex, and the source and the result are either T or real. `period` is the length that is
// arranged as for the second type. The unit is 1 / (8 period).

#include "fft/roots.glsl"

// As `_Method` in _ops/fft/cosines.py.
#define FIRST_COSINE 1
#define SECOND 2
#define THIRD 3
#define EVEN_FOURTH 4
#define ODD_FOURTH 5
#define FIRST_SINE 6

parameters {
    Input source;
    Output result;
    uint64_t unit;
    uint64_t first_weight;
    uint64_t last_weight;
    uint unit_rest;
    int reverses;
    int alternates;
    Index count;
    Index points;
    Index period;
    Divisor extent;
    Divisor inner;
    Index outer_stride;
    Index stride;
    Index inner_stride;
    Index reach;
};

T turned(T z, Index units) { return times(z, root_of_unity(uint64_t(units), p.unit, p.unit_rest)); }

// What turns a cosine transform into a sine transform, or makes it orthogonal.
T_REAL weighted(T_REAL value, Index point) {
    value *= point == 0 ? real_parameter(p.first_weight) : T_REAL(1);
    value *= point == p.points - 1 ? real_parameter(p.last_weight) : T_REAL(1);
    return (int(point) & p.alternates) != 0 ? -value : value;
}

Index place_of(Index point) { return p.reverses != 0 ? p.points - 1 - point : point; }

#if AFTER
SOURCE load(Index line, Index at) { return SOURCE_load(p.source, line + at * p.stride); }

RESULT element(Index line, Index place) {
    Index k = place_of(place);
#if METHOD == FIRST_COSINE
    return weighted(load(line, k).x, k);
#elif METHOD == FIRST_SINE
    return -load(line, k + 1).y;
#elif METHOD == THIRD
    return weighted(load(line, (k & 1) == 0 ? k >> 1 : p.points - 1 - (k >> 1)), k);
#else
#if METHOD == EVEN_FOURTH
    bool is_real_part = (k & 1) == 0;
    Index at = (is_real_part ? k : p.points - 1 - k) >> 1;
    T z = turned(load(line, at), 4 * at);
#else
    Index frequency = METHOD == ODD_FOURTH ? 2 * k + 1 : k;
    bool is_real_part = 2 * frequency <= p.period;
    Index at = is_real_part ? frequency : p.period - frequency;
    T z = turned(load(line, at), 2 * at);
#endif
    return weighted(T_REAL(2) * (is_real_part ? z.x : -z.y), k);
#endif
}
#else
// Zero beyond both ends.
SOURCE load(Index line, Index point) {
    Index place = place_of(clamp(point, Index(0), p.points - 1));
    SOURCE value = weighted(SOURCE_load(p.source, line + place * p.stride), point);
    return is_below(point, p.points) ? value : SOURCE(0);
}

RESULT element(Index line, Index at) {
#if METHOD == FIRST_COSINE
    return load(line, min(at, p.extent.value - at));
#elif METHOD == FIRST_SINE
    SOURCE value = load(line, min(at, p.extent.value - at) - 1);
    return at <= p.points ? value : -value;
#elif METHOD == THIRD
    return conjugate(turned(T(load(line, at), load(line, p.points - at)), 2 * at));
#elif METHOD == EVEN_FOURTH
    return turned(T(load(line, 2 * at), load(line, p.points - 1 - 2 * at)), 4 * at + 1);
#else
    return load(line, min(2 * at, 2 * (p.period - at) - 1));
#endif
}
#endif

void main() {
    Index first = workgroup_index() * (WORKGROUP_SIZE * BATCH) + Index(gl_LocalInvocationID.x);
    RESULT made[BATCH];
    [[unroll]] for (int step = 0; step < BATCH; ++step) {
        Index block = min(first + step * WORKGROUP_SIZE, p.count - 1);
        Index column = split_off(block, p.inner);
        Index at = split_off(block, p.extent);
        made[step] = element(block * p.outer_stride + column * p.inner_stride, at);
    }
    [[unroll]] for (int step = 0; step < BATCH; ++step) {
        if (first + step * WORKGROUP_SIZE < p.count) {
            RESULT_store(p.result, first + step * WORKGROUP_SIZE, made[step]);
        }
    }
}
