// Integers from `lowest` to `lowest + span`. With MASKED a unit is cut to the bits of `bound`, and
// rejected above `span`. Otherwise it is Lemire's method (2019): the high half of a product, which
// is rejected if the low half is below `bound`.

#include "random/attempt.glsl"
#include "random/wide_product.glsl"

uint64_t unit_at(Index at) {
#if UNIT_BITS == 64
    return long_at(at);
#elif UNIT_BITS == 32
    return word_at(at);
#else
    const int SHARE = 32 / UNIT_BITS;
    return bitfieldExtract(word_at(at / SHARE), int(at & (SHARE - 1)) * UNIT_BITS, UNIT_BITS);
#endif
}

Attempt attempt(Index at) {
#if MASKED
    uint64_t value = unit_at(at) & p.bound;
    bool accepted = value <= p.span;
#else
    // At the top of 64 bits, a unit of any width has its halves in the same places.
    u64vec2 product = wide_product(unit_at(at) << (64 - UNIT_BITS), p.span + 1ul);
    uint64_t value = product.y;
    bool accepted = product.x >> (64 - UNIT_BITS) >= p.bound;
#endif
    return Attempt(1, accepted, false, T[1](T(p.lowest + value)));
}

#include "random/passes.glsl"
