// One level of a wavelet matrix (Claude and Navarro, 2012), which finds the element of a given rank
// in each stretch of `size` elements of a vector, a bit of its key at a time from the top.
//
// The keys with a zero in this bit move ahead of the others, in order. `zeros` counts them before
// each position. The keys of a stretch that share the bits found so far stay side by side, from
// `lows` to before `highs`. An invocation moves one key and follows one stretch. The first launch
// has no `zeros`: it makes the keys and the stretches.

parameters {
    Input keys;
    Input zeros;
    Output moved;
    Output next_is_zero;
    InOut lows;
    InOut highs;
    InOut ranks;
    InOut found;
#include "filters/key_fields.glsl"
    Index count;
    Index size;
    Index rank;
    int bit;
};

#include "filters/keys.glsl"

Index zeros_before(Index at) { return Index(I_load(p.zeros, at)); }

void main() {
    Index at = invocation_index();
    if (!is_below(at, p.count)) {
        return;
    }
    KEY key = KEY_load(p.keys, at);
#if IS_FIRST
    key = key_of(key);
    Index target = at;
    Index low = at;
    Index high = at + min(p.size, p.count - at);
    Index rank = p.rank;
    KEY answer = KEY(0);
#else
    KEY bit = KEY(1) << p.bit;
    Index all_zeros = zeros_before(p.count);
    Index target = (key & bit) == 0 ? zeros_before(at) : all_zeros + (at - zeros_before(at));

    Index low = Index(I_load(p.lows, at));
    Index high = Index(I_load(p.highs, at));
    Index rank = Index(I_load(p.ranks, at));
    Index before_low = zeros_before(low);
    Index before_high = zeros_before(high);
    bool is_zero = rank < before_high - before_low;
    rank -= is_zero ? 0 : before_high - before_low;
    low = is_zero ? before_low : all_zeros + (low - before_low);
    high = is_zero ? before_high : all_zeros + (high - before_high);
    KEY answer = KEY_load(p.found, at) | (is_zero ? KEY(0) : bit);
#endif
    KEY_store(p.moved, target, key);
    FLAG_store(p.next_is_zero, target, (key >> max(p.bit - 1, 0) & 1) == 0);
    I_store(p.lows, at, I(low));
    I_store(p.highs, at, I(high));
    I_store(p.ranks, at, I(rank));
    KEY_store(p.found, at, p.bit == 0 ? bits_of(answer) : answer);
}
