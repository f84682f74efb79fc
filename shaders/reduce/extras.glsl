// A reduction of a fused source that carries something beside its values.
//
// If FINDS_POSITION, it returns where the best value is: the first NaN, else the first that no other
// BEATS. Otherwise it is the scaled Partial of common/partial.glsl. IDENTITY is the neutral element.

#if FINDS_POSITION
struct Accumulator {
    FETCHED value;
    Index position;
};

Accumulator start(FETCHED value, Index output_index, Index position) {
    return Accumulator(value, position);
}

Accumulator nothing() { return Accumulator(IDENTITY, LARGEST_INDEX); }

bool outranks(FETCHED x, FETCHED y) {
#if FETCHED_IS_FLOAT
    return (BEATS) || (isnan(x) && !isnan(y));
#elif FETCHED_IS_COMPLEX
    return (BEATS) || (any(isnan(x)) && !any(isnan(y)));
#else
    return BEATS;
#endif
}

Accumulator join(Accumulator a, Accumulator b) {
    bool takes_b = b.position < a.position ? !outranks(a.value, b.value) : outranks(b.value, a.value);
    return Accumulator(takes_b ? b.value : a.value, takes_b ? b.position : a.position);
}
#else
#include "common/partial.glsl"
#define Accumulator Partial

Accumulator start(FETCHED value, Index output_index, Index position) {
    return partial_of(value, p.earlier_extras, output_index * p.extent + position);
}

Accumulator nothing() { return partial_of(IDENTITY, 0ul, 0); }
#endif

// It walks each line once, and knows nothing but the total.
const int FOLDING_WALKS = 1;
const int WALKS = 1;
#define Term FETCHED
#define Known Accumulator

Term[4] fetch_terms(int walk, Index position, int count, Known known[4]) {
    return fetch_quad(position, count);
}

Accumulator join(int walk, Accumulator a, Accumulator b) { return join(a, b); }
void settle(int walk, Accumulator total, inout Known known) { known = total; }

// Results form a matrix of outputs by splits. In a later pass, `earlier_extras` turns a
// position among the earlier pass's results into one in the original array.
void write_line(Index output_index, Index first, Index split, Known total) {
    Index at = output_index * p.splits.value + split;
#if FINDS_POSITION
    int64_t position = total.position;
    if (p.earlier_extras != 0) {
        position = int64_t(load_bits8(address_of(p.earlier_extras,
                                                 output_index * p.extent + total.position, 8)));
    }
    store_bits8(address_of(p.extras, at, 8), uint64_t(position));
    if (p.mirror != 0) {
        store_bits8(p.mirror, uint64_t(position));
    }
    if (p.values != 0) {
        RESULT_store(p.values, at, total.value);
    }
#else
    FETCHED value = finish(total, p.extras, at);
    RESULT_store(p.values, at, value);
    if (p.mirror != 0) {
        RESULT_store(p.mirror, 0, value);
    }
#endif
}
