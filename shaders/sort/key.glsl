// Turns the raw bits of a real element into an unsigned key of the same size and in the same
// order. No float arithmetic is involved, so subnormals keep their place on every driver.
//
// KEY is the unsigned dtype of that size. If FLOATING, `p.infinity` holds the bits of infinity;
// both zeros then get one key, and all NaNs get the highest in either direction. `p.flip` is the
// sign bit for signed integers, inverted for a descending order.

const KEY SIGN_BIT = KEY(1) << (8 * KEY_BYTES - 1);
const KEY HIGHEST_KEY = SIGN_BIT | (SIGN_BIT - 1);

KEY key_of(KEY bits) {
#if FLOATING
    KEY magnitude = bits & (SIGN_BIT - 1);
    KEY key = bits >= SIGN_BIT ? SIGN_BIT - magnitude : SIGN_BIT + magnitude;
    return magnitude > KEY(p.infinity) ? HIGHEST_KEY : key ^ KEY(p.flip);
#else
    return bits ^ KEY(p.flip);
#endif
}
