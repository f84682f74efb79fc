// The radices of a tile's stages travel in one word: each less one, in four bits, the first lowest.

uint take_radix(inout uint radices) {
    uint radix = (radices & 15u) + 1u;
    radices >>= 4;
    return radix;
}
