// Turns the scan of one part of an axis into the scan from the start of the axis.
//
// The carries are a scan of the parts' totals, grouped in another way than a part's carry joined
// with its total. The two can differ by rounding, and the sums would then step backwards or across a
// zero between parts. So a result is `pinned`: it is the next carry wherever the part's own scan
// equals its total, and never passes that carry unless the part's own scan passes its total.
//
// SUMS is for floats, real or complex. Only they are ever joined with a neutral element, which
// would spoil the infinities of a complex product.

#define PINS (SUMS || (SCALED && FETCHED_IS_FLOAT))

struct Carry {
    bool exists;
    Partial before;
    bool pins;
    Partial total;
    Partial after;
};

// The partial at `at` if it `exists`, else negative zero.
Partial load_partial(bool exists, Input values, Input exponents, Index at) {
#if SUMS
    FETCHED missing = FETCHED(real_from_bits(SIGN_MASK(FETCHED_REAL)));
#else
    FETCHED missing = FETCHED(0);
#endif
    return partial_of(exists ? FETCHED_load(values, at) : missing, exists ? exponents : 0ul, at);
}

// For the part at `at` among the totals, which is number `split` along its axis.
Carry load_carry(bool wanted, Index split, Index at) {
    Carry carry;
    carry.exists = wanted && split > 0 && p.carries != 0;
    carry.before = load_partial(carry.exists, p.carries, p.carry_exponents, at - p.inner);
#if PINS
    carry.pins = carry.exists && split < p.splits.value - 1;
    carry.total = load_partial(carry.pins, p.earlier_totals, p.total_exponents, at);
    carry.after = load_partial(carry.pins, p.carries, p.carry_exponents, at);
#endif
    return carry;
}

#if PINS
// Whether `joined` is on another side of `after` than `own` is of `total`. Never if there is a NaN.
bool strays(FETCHED_REAL own, FETCHED_REAL total, FETCHED_REAL joined, FETCHED_REAL after) {
    return joined > after ? own <= total : joined < after && own >= total;
}
#endif

#if SUMS
Partial carried(Carry carry, Partial own) {
    // Adding negative zero changes nothing, except that a device that flushes subnormal sums then
    // flushes the first too.
    Partial joined = join(carry.before, own);
#if FETCHED_IS_COMPLEX
    bvec2 pinned = bvec2(strays(own.x, carry.total.x, joined.x, carry.after.x),
                         strays(own.y, carry.total.y, joined.y, carry.after.y));
    return carry.pins ? mix(joined, carry.after, pinned) : joined;
#else
    return carry.pins && strays(own, carry.total, joined, carry.after) ? carry.after : joined;
#endif
}
#elif PINS
// The magnitude of `x` in the unit of `other`.
FETCHED beside(Partial x, Partial other) {
    return abs(scale_by(x.value, x.exponent - other.exponent));
}

// Products are pinned by their magnitudes.
Partial carried(Carry carry, Partial own) {
    if (!carry.exists) {
        return own;
    }
    Partial joined = join(carry.before, own);
    Partial after = carry.after;
    bool pinned = carry.pins && after.value != 0 && is_finite_real(after.value) &&
                  strays(beside(own, carry.total), abs(carry.total.value), beside(joined, after),
                         abs(after.value));
    return pinned ? Partial(with_sign_of(after.value, joined.value), after.exponent) : joined;
}
#else
Partial carried(Carry carry, Partial own) { return carry.exists ? join(carry.before, own) : own; }
#endif
