// One level of the scan `state = power * state + term` over the chunks of each signal. A team of
// invocations, one for each element of the state, walks a group of RADIX chunks. Going up, it
// gives the group's total. Going down, it starts from the state before the group, and gives the
// state before each chunk. Every array of states is (outer, chunk or group, inner, element).
//
// A product with the power cancels about as many digits as the filter itself loses, so the scan
// has twice the precision of T: a Wide is a double for floats, and a pair for doubles. Only the
// terms and states of the lowest level are of T.

parameters {
    Input powers;  // transposed, one for each level
    Input terms;
    Input guesses;  // states that the terms were run from; the scan then corrects these
    Input before_groups;
    Output totals;
    Output before_chunks;
    Index teams;
    Index chunks;
    Divisor inner;
    Divisor groups;
    int level;
    int elements;
    int section_elements;  // an element depends on none after its own section
};

#include "math/classify.glsl"
#include "math/pair.glsl"

#if T_BYTES == 8
#define Wide dvec2

Wide widened(T x) { return Wide(x, 0); }
double leading(Wide x) { return x.x; }

// The second part gathers the errors, and means nothing once the first is not finite.
Wide add_product(Wide sum, Wide a, Wide b) {
    Wide product = pair_multiply(a, b);
    Wide heads = exact_sum(sum.x, product.x);
    return Wide(heads.x, sum.y + (heads.y + product.y));
}

Wide settled(Wide x) { return math_isfinite(x) ? exact_sum(x.x, x.y) : widened(x.x); }
#else
#define Wide double

Wide widened(T x) { return to_other_precision(x); }
double leading(Wide x) { return x; }
Wide add_product(Wide sum, Wide a, Wide b) { return multiply_add(a, b, sum); }
Wide settled(Wide x) { return x; }
#endif

T narrowed(Wide x) {
#if T_BYTES == 8
    return x.x;
#else
    return to_other_precision(x);
#endif
}

shared Wide states[2][WORKGROUP_SIZE];

Wide load_term(Index at, Index next) {
    if (p.level > 0) {
        return WIDE_load(p.terms, at);
    }
    T term = T_load(p.terms, at);
    return widened(p.guesses == 0ul ? term : term - T_load(p.guesses, next));
}

void store_state(Index at, Wide state) {
    if (p.level > 0) {
        WIDE_store(p.before_chunks, at, state);
        return;
    }
    T value = narrowed(state);
    if (p.guesses != 0ul) {
        T guess = T_load(p.guesses, at);
        value = math_isfinite(guess) ? guess + value : guess;
    }
    T_store(p.before_chunks, at, value);
}

void main() {
    int own = int(gl_LocalInvocationID.x);
    int element = own % p.elements;
    int teams_here = WORKGROUP_SIZE / p.elements;
    Index team = workgroup_index() * teams_here + own / p.elements;
    bool is_member = own / p.elements < teams_here && team < p.teams;
    team = min(team, p.teams - 1);
    Index outer = team;
    Index inner = split_off(outer, p.inner);
    Index first = split_off(outer, p.groups) * RADIX;
    int count = is_member ? int(min(p.chunks - first, Index(RADIX))) : 0;
    Index stride = p.inner.value * p.elements;
    Index at = ((outer * p.chunks + first) * p.inner.value + inner) * p.elements + element;
    int reach = (element / p.section_elements + 1) * p.section_elements;
    int power = p.level * p.elements * p.elements + element;

    Wide state = Wide(0);
    if (p.before_groups != 0ul) {
        state = WIDE_load(p.before_groups, team * p.elements + element);
    }
    int steps = int(min(p.chunks, Index(RADIX)));
    for (int step = 0; step < steps; ++step) {
        states[step & 1][own] = state;
        barrier();
        if (step < count && p.before_chunks != 0ul) {
            store_state(at + step * stride, state);
        }
        // Nothing follows a signal's last chunk.
        if (step < count && first + step + 1 < p.chunks) {
            state = load_term(at + step * stride, at + (step + 1) * stride);
            for (int other = 0; other < reach; ++other) {
                Wide factor = WIDE_load(p.powers, power + other * p.elements);
                Wide earlier = states[step & 1][own - element + other];
                // An infinite state stays so, even where its factor has underflowed or may be flushed.
                bool stays = abs(leading(factor)) < 1e-300lf && math_isinf(leading(earlier));
                state = add_product(state, stays ? widened(T(1)) : factor, earlier);
            }
            state = settled(state);
        }
    }
    if (is_member && p.totals != 0ul) {
        WIDE_store(p.totals, team * p.elements + element, state);
    }
}
