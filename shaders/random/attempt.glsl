// What the samplers of NumPy's streams share. `words` holds a bit generator's output, which is read
// in *units* of UNIT_BITS. A sampler defines `Attempt attempt(Index unit)`, and then includes
// random/passes.glsl.

parameters {
    Input words;
    Input table;
    InOut masks;
    Input totals;
    InOut report;
    InOut result;
    Index units;
    Index wanted;  // accepted attempts
    uint64_t lowest;
    uint64_t span;
    uint64_t bound;
};

// What NumPy would do if it began a sample at this unit.
struct Attempt {
    int units;
    bool accepted;
    bool doubtful;  // so close to a threshold that only NumPy can tell
    T values[YIELD];
};

uint word_at(Index at) {
    uint word = load_bits4(address_of(p.words, at, 4));
#if TWISTER
    word ^= word >> 11;
    word ^= (word << 7) & 0x9D2C5680u;
    word ^= (word << 15) & 0xEFC60000u;
    word ^= word >> 18;
#endif
    return word;
}

uint64_t long_at(Index at) {
#if TWISTER
    return packUint2x32(uvec2(word_at(2 * at + 1), word_at(2 * at)));
#else
    return load_bits8(address_of(p.words, at, 8));
#endif
}

// The 53 bits of a uniform float64.
uint64_t fraction_at(Index at) {
#if TWISTER
    return (uint64_t(word_at(2 * at) >> 5) << 26) | (word_at(2 * at + 1) >> 6);
#else
    return long_at(at) >> 11;
#endif
}

T uniform_at(Index at) {
#if UNIT_BITS == 32
    return T(word_at(at) >> 8) * T(1.0 / 16777216.0);
#else
    return T(fraction_at(at)) * T(1.0 / 9007199254740992.0);
#endif
}
