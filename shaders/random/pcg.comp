// The next `count` outputs of O'Neill's PCG64, or with DXSM of its later variant. Both step a
// 128-bit linear congruence, so an invocation jumps to its first word, and then by a workgroup's
// width. A 128-bit number is a u64vec2 with the low half first.

#include "random/wide_product.glsl"

parameters {
    Output words;
    Index count;
    uint64_t state[2];  // the one that gives the first word
    uint64_t factor[2];
    uint64_t increment[2];
};

// The map from x to factor * x + increment.
struct Leap {
    u64vec2 factor;
    u64vec2 increment;
};

u64vec2 multiply(u64vec2 a, u64vec2 b) {
    return wide_product(a.x, b.x) + u64vec2(0ul, a.x * b.y + a.y * b.x);
}

u64vec2 apply(Leap leap, u64vec2 state) {
    u64vec2 sum = multiply(leap.factor, state) + leap.increment;
    return u64vec2(sum.x, sum.y + uint64_t(sum.x < leap.increment.x));
}

Leap twice(Leap leap) {
    return Leap(multiply(leap.factor, leap.factor), apply(leap, leap.increment));
}

uint64_t scramble(u64vec2 state) {
#if DXSM
    uint64_t high = (state.y ^ (state.y >> 32)) * p.factor[0];
    return (high ^ (high >> 48)) * (state.x | 1ul);
#else
    uint64_t folded = state.x ^ state.y;
    uint turn = uint(state.y >> 58);
    return (folded >> turn) | (folded << ((64u - turn) & 63u));
#endif
}

void main() {
    Index at = workgroup_index() * (WORKGROUP_SIZE * WORDS) + Index(gl_LocalInvocationID.x);
    u64vec2 state = u64vec2(p.state[0], p.state[1]);
    Leap leap = Leap(u64vec2(p.factor[0], p.factor[1]), u64vec2(p.increment[0], p.increment[1]));
    Leap stride = leap;
    [[dont_unroll]] for (Index bit = 1; bit <= max(at, WORKGROUP_SIZE); bit *= 2) {
        if ((at & bit) != 0) {
            state = apply(leap, state);
        }
        if (bit == WORKGROUP_SIZE) {
            stride = leap;
        }
        leap = twice(leap);
    }
    for (int turn = 0; turn < WORDS && at < p.count; ++turn, at += WORKGROUP_SIZE) {
        store_bits8(address_of(p.words, at, 8), scramble(state));
        state = apply(stride, state);
    }
}
