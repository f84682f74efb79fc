// Turns LAPACK's row exchanges into a permutation. An invocation follows one row through them all:
// back to where it came from, or with `inverse` on to where it ends. An exchange with a row that
// does not exist gives `rows`, which no index may be.

parameters {
    Input exchanges;
    Output result;
    Index count;
    Divisor rows;
    int turns;
    int inverse;
};

// So many loads are in flight.
const int STRIP = 8;

void main() {
    Index at = invocation_index();
    if (at >= p.count) {
        return;
    }
    Index matrix = at;
    int row = int(split_off(matrix, p.rows));
    bool is_valid = true;
    for (int start = 0; start < p.turns; start += STRIP) {
        [[unroll]] for (int step = 0; step < STRIP; ++step) {
            int done = min(start + step, p.turns - 1);
            int turn = p.inverse != 0 ? done : p.turns - 1 - done;
            int other = int(load_bits4(address_of(p.exchanges, matrix * p.turns + turn, 4)));
            other = start + step < p.turns ? other : turn;
            is_valid = is_valid && is_below(other, p.rows.value);
            row = row == turn ? other : (row == other ? turn : row);
        }
    }
    store_bits4(address_of(p.result, at, 4), uint(is_valid ? row : int(p.rows.value)));
}
