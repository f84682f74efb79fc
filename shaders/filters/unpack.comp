// The reverse of pack.comp, into a new array of booleans. An invocation writes four.

parameters {
    Input bits;
    Output result;
    Index count;
    Index words;
    Divisor width;
};

void main() {
    if (invocation_index() > (p.count - 1) / 4) {
        return;
    }
    Index first = 4 * invocation_index();
    int count = int(min(p.count - first, Index(4)));
    bool set[4];
    [[unroll]] for (int lane = 0; lane < 4; ++lane) {
        Index row = first + min(lane, count - 1);
        Index column = split_off(row, p.width);
        uint word = load_bits4(address_of(p.bits, row * p.words + (column >> 5), 4));
        set[lane] = (word >> int(column & 31) & 1u) != 0u;
    }
    if (count == 4) {
        FLAG_store_quad(p.result, first, set);
        return;
    }
    [[unroll]] for (int lane = 0; lane < 3; ++lane) {
        if (lane < count) {
            FLAG_store(p.result, first + lane, set[lane]);
        }
    }
}
