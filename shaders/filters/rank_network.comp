// The element of a given rank in each window of at most CAPACITY taps. An invocation sorts one
// window in registers, by the comparisons that NETWORK lists.

parameters {
    Input x;
    Output result;
#include "filters/key_fields.glsl"
    Index count;
    int taps;
    int rank;
    Divisor places[RANK];
    Index place_strides[RANK];
    Index offsets[CAPACITY];
};

#include "filters/keys.glsl"
#include "filters/places.glsl"

void order(inout KEY a, inout KEY b) {
    KEY least = min(a, b);
    b = max(a, b);
    a = least;
}

#define ORDER(a, b) order(keys[a], keys[b]);

void main() {
    Index place = invocation_index();
    if (!is_below(place, p.count)) {
        return;
    }
    uint64_t corner = address_of(p.x, corner_of(place), KEY_BYTES);
    KEY keys[CAPACITY];
    [[unroll]] for (int tap = 0; tap < CAPACITY; ++tap) {
        KEY key = key_of(KEY_load(corner, p.offsets[tap]));
        keys[tap] = IS_FULL_MEDIAN || tap < p.taps ? key : HIGHEST_KEY;
    }
    NETWORK
    // A rank that the compiler knows spares it the comparisons that lead elsewhere.
    KEY found = keys[CAPACITY / 2];
    if (!IS_FULL_MEDIAN) {
        [[unroll]] for (int tap = 0; tap < CAPACITY; ++tap) {
            found = tap == p.rank ? keys[tap] : found;
        }
    }
    KEY_store(p.result, place, bits_of(found));
}
