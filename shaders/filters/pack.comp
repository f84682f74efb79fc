// Packs each row of a fused mask into words, a word to an invocation. Bit b of a row's word w
// stands for its element 32 w + b.

parameters {
    Output result;
    Index count;
    Index width;
    Divisor words;
};

void main() {
    Index row = invocation_index();
    if (!is_below(row, p.count)) {
        return;
    }
    Index column = 32 * split_off(row, p.words);
    int left = int(min(p.width - column, Index(32)));
    Index first = row * p.width + column;
    uint word = 0;
    [[unroll]] for (int at = 0; at < 32; at += 4) {
        bool set[4] = fetch_quad(at < left ? first + at : first, clamp(left - at, 0, 4));
        word |= (uint(set[0]) | uint(set[1]) << 1 | uint(set[2]) << 2 | uint(set[3]) << 3) << at;
    }
    store_bits4(address_of(p.result, invocation_index(), 4), word);
}
