// Unsigned keys in the order of the real numbers that have these bits, with every NaN last. Unlike
// those of a sort, they give the bits back. KEY is the unsigned dtype of the numbers' size.

const KEY SIGN_BIT = KEY(1) << (8 * KEY_BYTES - 1);
const KEY HIGHEST_KEY = SIGN_BIT | (SIGN_BIT - 1);

KEY key_of(KEY bits) {
    return KEY_round((bits ^ KEY(bits >= SIGN_BIT ? p.negative_flip : p.flip)) - KEY(p.turn));
}

KEY bits_of(KEY key) {
    key = KEY_round(key + KEY(p.turn));
    return key ^ KEY(key >= SIGN_BIT ? p.flip : p.negative_flip);
}
