// What both scan kernels share. The source is seen as outer by extent by inner, and the scanned
// axis is cut into `splits` parts of `split_length`.
//
// A launch without `result` writes each part's total to `totals`, which is outer by splits by
// inner. A launch with it starts each part from `carries`, the scan of those totals. `leading` is
// 1 if the result has INITIAL before the first element of the axis, else 0.
//
// COMBINE joins an earlier value x and a later value y. Nothing is ever joined with a neutral
// element, which would spoil negative zeros and complex infinities.

parameters {
    Output result;
    Output totals;
    Input carries;
    Index outer;
    Index extent;
    Index inner;
    Index split_length;
    Index leading;
    Divisor splits;
    Divisor lanes;
};

FETCHED join(FETCHED x, FETCHED y) { return COMBINE; }

// Stores the first `count` of four neighbours in the result.
void store_results(Index at, int count, FETCHED values[4]) {
    if (count == 4 && (at & 3) == 0) {
        RESULT_store_quad(p.result, at, values);
        return;
    }
    [[unroll]] for (int item = 0; item < 4; ++item) {
        if (item < count) {
            RESULT_store(p.result, at + item, values[item]);
        }
    }
}
