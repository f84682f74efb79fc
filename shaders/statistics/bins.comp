// Finds the bin of each element of a fused source among `bins` + 1 contiguous rising edges, a quad
// to an invocation. The last bin holds its upper edge, and all that is outside gets `bins`.
//
// It guesses as if the bins were equally wide, and bisects only where the edges say otherwise. So
// the edges alone decide.

parameters {
    Input edges;
    Output numbers;
    Index bins;
};

#if FETCHED_IS_FLOAT
#include "math/order.glsl"

bool is_less(FETCHED a, FETCHED b) { return math_less(a, b); }
bool is_at_most(FETCHED a, FETCHED b) { return math_less_equal(a, b); }
#else
bool is_less(FETCHED a, FETCHED b) { return a < b; }
bool is_at_most(FETCHED a, FETCHED b) { return a <= b; }
#endif

FETCHED edge(Index at) { return FETCHED_load(p.edges, at); }

// The last bin that starts at or below `value`.
Index bisect(FETCHED value) {
    Index bin = 0;
    for (Index left = p.bins; left > 1; left -= left >> 1) {
        Index middle = bin + (left >> 1);
        bin = is_at_most(edge(middle), value) ? middle : bin;
    }
    return bin;
}

void main() {
    Index first = 4 * invocation_index();
    if (first >= p.fused_count) {
        return;
    }
    int count = int(min(p.fused_count - first, Index(4)));
    FETCHED values[4] = fetch_quad(first, count);
    FETCHED lowest = edge(0);
    FETCHED highest = edge(p.bins);
    float bins_per_unit = float(p.bins) / float(highest - lowest);
    NUMBER numbers[4];
    [[unroll]] for (int at = 0; at < 4; ++at) {
        FETCHED value = values[at];
        Index bin = p.bins;
        if (is_at_most(lowest, value) && !is_less(highest, value)) {
            Index guess = Index(to_int32(float(value - lowest) * bins_per_unit));
            bin = clamp(guess, Index(0), p.bins - 1);
            FETCHED start = edge(bin);
            FETCHED end = edge(bin + 1);
            if (!is_at_most(start, value) || !is_less(value, end)) {
                bin = bisect(value);
            }
        }
        numbers[at] = NUMBER(bin);
    }
    if (count == 4) {
        NUMBER_store_quad(p.numbers, first, numbers);
        return;
    }
    [[unroll]] for (int at = 0; at < 3; ++at) {
        if (at < count) {
            NUMBER_store(p.numbers, first + at, numbers[at]);
        }
    }
}
