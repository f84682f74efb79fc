// The element of a given rank in each window, of any size. An invocation bisects the range of keys
// for one window. A pass counts the keys on either side of the middle, and moves one end of the
// range to the nearest key that the window has, so few passes are needed, and never more than a
// key's bits.
//
// A launch makes at most `passes`. If `highs` is given, another can go on from it and `result`.

parameters {
    Input x;
    Input offsets;
    Input earlier_lows;
    Input earlier_highs;
    Output result;
    Output highs;
#include "filters/key_fields.glsl"
    Index count;
    int taps;
    int rank;
    int passes;
    Divisor places[RANK];
    Index place_strides[RANK];
};

#include "filters/keys.glsl"
#include "filters/places.glsl"

const int BATCH = 4;

uint64_t corner;
KEY upper_half;
// Distances from the start of the upper half wrap, so the largest is that of the last key below it.
KEY least_distance;
KEY most_distance;
int below;

void take(int tap) {
    Index offset = Index(load_bits8(address_of(p.offsets, tap, 8)));
    KEY key = key_of(KEY_load(corner, offset));
    least_distance = min(least_distance, key - upper_half);
    most_distance = max(most_distance, key - upper_half);
    below += int(key < upper_half);
}

void main() {
    Index place = invocation_index();
    if (!is_below(place, p.count)) {
        return;
    }
    corner = address_of(p.x, corner_of(place), KEY_BYTES);
    KEY low = KEY(0);
    KEY high = HIGHEST_KEY;
    if (p.earlier_lows != 0ul) {
        low = key_of(KEY_load(p.earlier_lows, place));
        high = KEY_load(p.earlier_highs, place);
    }
    for (int pass = 0; pass < p.passes && low < high; ++pass) {
        upper_half = high - (high - low - 1) / 2;
        least_distance = ~KEY(0);
        most_distance = KEY(0);
        below = 0;
        int tap = 0;
        for (; tap + BATCH <= p.taps; tap += BATCH) {
            [[unroll]] for (int step = 0; step < BATCH; ++step) {
                take(tap + step);
            }
        }
        for (; tap < p.taps; ++tap) {
            take(tap);
        }
        high = below > p.rank ? upper_half + most_distance : high;
        low = below > p.rank ? low : upper_half + least_distance;
    }
    KEY_store(p.result, place, bits_of(low));
    if (p.highs != 0ul) {
        KEY_store(p.highs, place, high);
    }
}
