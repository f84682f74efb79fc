// Joins the elements under a window of any shape, its taps, for each place of the window in `x`.
// An invocation takes SPAN places that lie a workgroup apart.
//
// The taps are taken in C order. The workgroup works out a chunk of them at a time: where each
// lies, what it weighs, and whether it counts. A launch takes those from `first_tap` to `end_tap`,
// and goes on from the `earlier` results unless it is the first.
//
// JOIN says what is computed, in the type A: a sum of products, or the largest or least element
// where the weight is not zero, which HAS_HEIGHTS raises or lowers first.

parameters {
    Input x;
    Input weights;
    Input heights;
    Input earlier;
    Output result;
    uint64_t flip;
    uint64_t lowest;
    Index count;
    Index first_tap;
    Index end_tap;
    int skips_zeros;
    Divisor places[RANK];
    Index place_strides[RANK];
    Divisor window[RANK];
    Index tap_strides[RANK];
    Index weight_strides[RANK];
    Index height_strides[RANK];
};

#include "filters/places.glsl"

#define SUM 0
#define SUM_IN_ORDER 1
#define EXTREME 2

const Index ABSENT = LARGEST_INDEX;

shared Index offsets[WORKGROUP_SIZE];
shared A values[WORKGROUP_SIZE];

A widened(T value) { return FROM_INPUT; }
A from_weight(W value) { return FROM_WEIGHT; }
A from_result(R value) { return FROM_RESULT; }
R narrowed(A value) { return TO_RESULT; }

#if JOIN == EXTREME
// The least is the largest of the numbers with their order reversed.
A flipped(A value) { return A_round(A_decode(A_encode(value) ^ A_BITS(p.flip))); }

A identity() { return A_decode(A_BITS(p.lowest)); }

#if HAS_HEIGHTS
A from_height(H value) { return FROM_HEIGHT; }
T to_input(A value) { return TO_INPUT; }
#endif

// As in SciPy, the first tap is raised in A and the others in T, and only its NaN is kept.
A joined(A best, T element, A height, bool is_first) {
#if HAS_HEIGHTS
    A term = is_first ? widened(element) + height : widened(T_round(element + to_input(height)));
#else
    A term = widened(element);
#endif
    term = flipped(term);
    return is_first || term > best ? term : best;
}
#else
A flipped(A value) { return value; }
A identity() { return A(0); }

A joined(A sum, T element, A weight, bool is_first) {
    A a = widened(element);
#if A_IS_BOOL
    return sum || (a && weight);
#elif A_IS_COMPLEX
    return fma(a.xx, weight, fma(A(-a.y, a.y), weight.yx, sum));
#elif A_IS_FLOAT && JOIN == SUM
    return fma(a, weight, sum);
#else
    return a * weight + sum;
#endif
}
#endif

// Each chunk is then summed apart, which keeps the errors of a long sum small.
#define BY_CHUNKS (JOIN == SUM && A_IS_FLOAT + A_IS_COMPLEX > 0)

void work_out(Index tap) {
    Index rest = tap;
    Index offset = 0;
    Index weight_at = 0;
    Index height_at = 0;
    [[unroll]] for (int axis = RANK - 1; axis >= 0; --axis) {
        Index along = split_off(rest, p.window[axis]);
        offset += along * p.tap_strides[axis];
        weight_at += along * p.weight_strides[axis];
        height_at += along * p.height_strides[axis];
    }
    A value = from_weight(W_load(p.weights, weight_at));
#if JOIN == EXTREME
    bool counts = value != A(0);
#if HAS_HEIGHTS
    value = flipped(from_height(H_load(p.heights, height_at)));
#endif
#elif A_IS_FLOAT
    bool counts = p.skips_zeros == 0 || abs(value) > A(uintBitsToFloat(0x25800000u));  // 2^-52
#else
    bool counts = true;
#endif
    offsets[gl_LocalInvocationID.x] = counts ? offset : ABSENT;
    values[gl_LocalInvocationID.x] = value;
}

void main() {
    int own = int(gl_LocalInvocationID.x);
    if (workgroup_index() > (p.count - 1) / (SPAN * WORKGROUP_SIZE)) {
        return;
    }
    Index first_place = workgroup_index() * (SPAN * WORKGROUP_SIZE) + own;
    uint64_t corners[SPAN];
    A totals[SPAN];
    [[unroll]] for (int step = 0; step < SPAN; ++step) {
        Index place = min(first_place + step * WORKGROUP_SIZE, p.count - 1);
        corners[step] = address_of(p.x, corner_of(place), T_BYTES);
        totals[step] = identity();
        if (p.first_tap > 0) {
            totals[step] = flipped(from_result(R_load(p.earlier, place)));
        }
    }
    bool is_first = p.first_tap == 0;
    for (Index chunk = p.first_tap; chunk < p.end_tap; chunk += WORKGROUP_SIZE) {
        int width = int(min(p.end_tap - chunk, Index(WORKGROUP_SIZE)));
        if (own < width) {
            work_out(chunk + own);
        }
        barrier();
        A parts[SPAN];
        [[unroll]] for (int step = 0; step < SPAN; ++step) {
            parts[step] = BY_CHUNKS ? identity() : totals[step];
        }
        for (int tap = 0; tap < width; ++tap) {
            Index offset = offsets[tap];
            if (offset != ABSENT) {
                A value = values[tap];
                [[unroll]] for (int step = 0; step < SPAN; ++step) {
                    T element = T_load(corners[step], offset);
                    parts[step] = joined(parts[step], element, value, is_first);
                }
                is_first = false;
            }
        }
        [[unroll]] for (int step = 0; step < SPAN; ++step) {
#if BY_CHUNKS
            totals[step] += parts[step];
#else
            totals[step] = parts[step];
#endif
        }
        barrier();
    }
    [[unroll]] for (int step = 0; step < SPAN; ++step) {
        Index place = first_place + step * WORKGROUP_SIZE;
        if (place < p.count) {
            R_store(p.result, place, narrowed(flipped(totals[step])));
        }
    }
}
