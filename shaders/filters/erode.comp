// Erodes a mask whose rows are packed, a word to an invocation: a bit is set if all are that lie
// under the structure. With `flip`, it does that to the inverse, which is a dilation.
//
// Bits outside `mask` keep their values, if it is given. A launch takes the structure's taps from
// `first_tap` to `end_tap`, and goes on from the `earlier` result unless it is the first.

parameters {
    Input x;
    Input structure;
    Input mask;
    Input earlier;
    Output result;
    Index count;
    Index first_tap;
    Index end_tap;
    uint flip;
    uint border;
    uint last_bits;  // those of a row's last word that stand for elements
    Divisor extents[RANK];
    Divisor window[RANK];
    Index before[RANK];
    Index structure_strides[RANK];
};

const int LAST = RANK - 1;

uint word_at(uint64_t words, Index at) { return load_bits4(address_of(words, at, 4)); }

uint continued(bool has_row, Index row, Index word) {
    Index words = p.extents[LAST].value;
    bool is_inside = has_row && is_below(word, words);
    uint real = !is_inside ? 0u : word == words - 1 ? p.last_bits : ~0u;
    uint bits = word_at(p.x, is_inside ? row * words + word : 0);
    return ((bits & real) | (p.border & ~real)) ^ p.flip;
}

void main() {
    Index at = invocation_index();
    if (!is_below(at, p.count)) {
        return;
    }
    Index position[RANK];
    Index rest = at;
    [[unroll]] for (int axis = LAST; axis >= 0; --axis) {
        position[axis] = split_off(rest, p.extents[axis]);
    }
    uint kept = p.first_tap > 0 ? word_at(p.earlier, at) ^ p.flip : ~0u;
    for (Index tap = p.first_tap; tap < p.end_tap && kept != 0u; ++tap) {
        Index along[RANK];
        Index structure_at = 0;
        rest = tap;
        [[unroll]] for (int axis = LAST; axis >= 0; --axis) {
            along[axis] = split_off(rest, p.window[axis]);
            structure_at += along[axis] * p.structure_strides[axis];
        }
        W value = W_load(p.structure, structure_at);
        if (IS_SET) {
            bool has_row = true;
            Index row = 0;
            [[unroll]] for (int axis = 0; axis < LAST; ++axis) {
                Index moved = position[axis] + along[axis] - p.before[axis];
                has_row = has_row && is_below(moved, p.extents[axis].value);
                row = row * p.extents[axis].value + moved;
            }
            Index shift = along[LAST] - p.before[LAST];
            Index word = position[LAST] + (shift >> 5);
            int bits = int(shift & 31);
            uint higher = continued(has_row, row, word + 1) << 1 << (31 - bits);
            kept &= continued(has_row, row, word) >> bits | higher;
        }
    }
    kept ^= p.flip;
    if (p.mask != 0ul) {
        uint may_change = word_at(p.mask, at);
        kept = (kept & may_change) | (word_at(p.x, at) & ~may_change);
    }
    bool is_last = position[LAST] == p.extents[LAST].value - 1;
    store_bits4(address_of(p.result, at, 4), is_last ? kept & p.last_bits : kept);
}
