// Compares elements of the dtype FETCHED in the order of a sort, by their bits. A complex element
// has a key for each part. As in NumPy, those with a NaN come last: first the ones with a real part
// that is a number, then the ones with an imaginary part that is.

#include "sort/key.glsl"

#if FETCHED_IS_COMPLEX
struct Rank {
    uint nans;
    KEY real;
    KEY imaginary;
};

Rank rank_of(FETCHED value) {
#if KEY_BYTES == 8
    u64vec2 parts = FETCHED_encode(value);
#else
    uvec2 parts = unpackUint2x32(FETCHED_encode(value));
#endif
    KEY real = key_of(parts.x);
    KEY imaginary = key_of(parts.y);
    return Rank(2 * uint(real == HIGHEST_KEY) + uint(imaginary == HIGHEST_KEY), real, imaginary);
}

bool precedes(Rank a, Rank b) {
    if (a.nans != b.nans) {
        return a.nans < b.nans;
    }
    return a.real != b.real ? a.real < b.real : a.imaginary < b.imaginary;
}

bool is_nan(Rank rank) { return rank.nans != 0; }
#else
#define Rank KEY

Rank rank_of(FETCHED value) { return key_of(FETCHED_encode(value) & HIGHEST_KEY); }
bool precedes(Rank a, Rank b) { return a < b; }
bool is_nan(Rank rank) { return FLOATING != 0 && rank == HIGHEST_KEY; }
#endif

// As the operator == has it: NaN equals nothing.
bool equals(Rank a, Rank b) { return a == b && !is_nan(a); }
