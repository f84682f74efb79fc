// The mean, or else the largest or least element, of each window along a line. lines.glsl describes
// the layout.
//
// What all the windows of a segment have in common is joined once. Each result adds a run of the
// elements before that and a run of those after it, so nothing is ever subtracted.

parameters {
#include "filters/line_fields.glsl"
    uint64_t flip;
    uint64_t scale;
    uint64_t divisor;
};

#include "filters/lines.glsl"
#include "math/divide.glsl"
#include "math/extremum.glsl"

void prepare() {}

#if IS_MEAN
// A power of two keeps a sum of float32 from overflowing.
A entering(A value) { return A_BYTES == 8 ? value : value * A_decode(A_BITS(p.scale)); }
A leaving(A value) { return math_divide(value, A_decode(A_BITS(p.divisor))); }
A joined(A a, A b) { return a + b; }
#else
// The least is the largest of the numbers with their order reversed.
A entering(A value) { return A_decode(A_encode(value) ^ A_BITS(p.flip)); }
A leaving(A value) { return entering(value); }
A joined(A a, A b) { return math_maximum(a, b); }
#endif

void compute_short(bool is_checked) {
    A window[2 * SPAN - 2];
    [[unroll]] for (int at = 0; at < 2 * SPAN - 2; ++at) {
        window[at] = element(at < SPAN ? at : min(at, p.size + SPAN - 2), is_checked);
    }
    [[unroll]] for (int tap = 0; tap < SPAN - 1; ++tap) {
        if (tap == 0 || tap < p.size) {
            [[unroll]] for (int at = 0; at < SPAN; ++at) {
                results[at] = tap == 0 ? window[at] : joined(results[at], window[at + tap]);
            }
        }
    }
}

void compute(bool is_checked) {
    if (p.size < SPAN) {
        compute_short(is_checked);
        return;
    }
    A middle = element(SPAN - 1, is_checked);
    for (int first_tap = SPAN; first_tap < p.size; first_tap += SPAN) {
        A part = element(first_tap, is_checked);
        [[unroll]] for (int step = 1; step < SPAN; ++step) {
            A next = element(min(first_tap + step, p.size - 1), is_checked);
            part = first_tap + step < p.size ? joined(part, next) : part;
        }
        middle = joined(middle, part);
    }
    A run = element(SPAN - 2, is_checked);
    results[SPAN - 1] = middle;
    [[unroll]] for (int at = SPAN - 2; at >= 0; --at) {
        run = at == SPAN - 2 ? run : joined(run, element(at, is_checked));
        results[at] = joined(middle, run);
    }
    run = element(p.size, is_checked);
    [[unroll]] for (int at = 1; at < SPAN; ++at) {
        run = at == 1 ? run : joined(run, element(p.size + at - 1, is_checked));
        results[at] = joined(results[at], run);
    }
}
