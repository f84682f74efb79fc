// The search for the keys at `p.place_count` places of a row, at most 32, a digit at a time.
//
// A place's *prefix* is what is known of its key, and its *candidates* are the keys that start so.
// Of the places with one prefix the first is the *leader*, and only leaders have digits counted.

#include "scan/workgroup_sum.glsl"
#include "sort/key.glsl"

const uint KEY_WIDTH = 8 * KEY_BYTES;

// For each place and digit. The cell after those tells whether the answer is to be NaN.
shared uint counts[CELLS + 1];
shared KEY prefixes[32];
// How many candidates each leader has, and zero for the other places.
shared uint led[32];

// The first invocations each look after a place: which of its candidates is sought, and its leader.
uint rank;
uint leader;
// All know which places lead, a bit for each, and how many candidates those have together.
uint leaders;
uint candidates;

uint cell_count() { return p.place_count << p.digit_bits; }

KEY known_bits(uint pass) { return HIGHEST_KEY & ~(HIGHEST_KEY >> pass * p.digit_bits); }

// The last digit may overlap the one before.
uint digit_shift(uint pass) { return KEY_WIDTH - min((pass + 1) * p.digit_bits, KEY_WIDTH); }

void count_key(uint pass, uint place, KEY key) {
    uint digit = uint(key >> digit_shift(pass)) & ((1u << p.digit_bits) - 1);
    atomicAdd(counts[place << p.digit_bits | digit], 1u);
}

// A barrier must follow.
void start_search(uint own_place) {
    if (gl_LocalInvocationID.x < p.place_count) {
        prefixes[gl_LocalInvocationID.x] = KEY(0);
    }
    rank = own_place;
    leader = 0;
    leaders = 1;
    candidates = uint(p.extent);
}

// Replaces each count by the sum up to it.
void accumulate_counts() {
    // An odd stretch spreads the invocations over the banks.
    uint stretch = (cell_count() + WORKGROUP_SIZE - 1) / WORKGROUP_SIZE | 1;
    uint begin = gl_LocalInvocationID.x * stretch;
    uint end = min(begin + stretch, cell_count());
    uint sum = 0;
    for (uint cell = begin; cell < end; ++cell) {
        sum += counts[cell];
    }
    sum = sum_before(sum);
    for (uint cell = begin; cell < end; ++cell) {
        sum += counts[cell];
        counts[cell] = sum;
    }
    barrier();
}

uint counted_before(uint cell) { return cell == 0 ? 0 : counts[max(cell, 1u) - 1]; }

// Lengthens each prefix by the digit that `counts` gives. The whole workgroup must call this, after
// a barrier, and may overwrite `counts` afterwards.
void narrow(uint pass) {
    accumulate_counts();
    uint own = gl_LocalInvocationID.x;
    uint own_candidates = 0;
    if (own < p.place_count) {
        uint first = leader << p.digit_bits;
        // NaNs come last.
        uint sought = counts[cell_count()] != 0 ? uint(p.extent - 1) : counted_before(first) + rank;
        uint cell = first;
        for (uint step = 1u << p.digit_bits - 1; step > 0; step /= 2) {
            cell += counts[cell + step - 1] <= sought ? step : 0;
        }
        rank = sought - counted_before(cell);
        own_candidates = counts[cell] - counted_before(cell);
        prefixes[own] |= KEY(cell - first) << digit_shift(pass);
    }
    barrier();
    if (own < p.place_count) {
        leader = 0;
        while (prefixes[leader] != prefixes[own]) {
            ++leader;
        }
        led[own] = leader == own ? own_candidates : 0;
    }
    barrier();
    leaders = 0;
    candidates = 0;
    for (uint place = 0; place < p.place_count; ++place) {
        leaders |= uint(led[place] != 0) << place;
        candidates += led[place];
    }
}
