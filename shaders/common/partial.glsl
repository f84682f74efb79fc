// The sum, product or other fold of some elements, as scans, reductions and runs carry it.
//
// COMBINE joins an earlier value x and a later value y.
//
// Products of floats are SCALED: they keep a power of two apart. A stretch could otherwise overflow
// where the product from the start does not, and 0, 1, 2, ... 200 would end in zero times infinity.
// In memory those exponents lie in an array of int32 of their own, beside the values.

#include "math/scale.glsl"

FETCHED combine(FETCHED x, FETCHED y) { return COMBINE; }

#if SCALED
struct Partial {
    FETCHED value;
    int exponent;
};

// Keeps the value where the product of two cannot leave the normal range.
Partial rescaled(FETCHED value, int exponent) {
#if FETCHED_IS_COMPLEX
    int own = max(exponent_field(value.x), exponent_field(value.y));
#else
    int own = exponent_field(value);
#endif
    const int bias = EXPONENT_BIAS(FETCHED_REAL);
    int moved = abs(own) > bias / 2 - 3 && own <= bias ? clamp(own, 1 - bias, bias - 1) : 0;
    // The sum of two exponents must fit.
    int total = clamp(exponent + moved, -(1 << 29), 1 << 29);
    return Partial(value * POWER_OF_TWO(FETCHED_REAL, -moved), total);
}

Partial partial_of(FETCHED value, Input exponents, Index at) {
    return rescaled(value, exponents != 0 ? int(load_bits4(address_of(exponents, at, 4))) : 0);
}

Partial join(Partial x, Partial y) {
    return rescaled(combine(x.value, y.value), x.exponent + y.exponent);
}

// What to store at `at`. If there is an array for the exponent, this puts it there.
FETCHED finish(Partial partial, Output exponents, Index at) {
    if (exponents == 0) {
        return scale_by(partial.value, partial.exponent);
    }
    store_bits4(address_of(exponents, at, 4), uint(partial.exponent));
    return partial.value;
}
#else
#define Partial FETCHED

Partial partial_of(FETCHED value, Input exponents, Index at) { return value; }
Partial join(Partial x, Partial y) { return combine(x, y); }
FETCHED finish(Partial partial, Output exponents, Index at) { return partial; }
#endif
