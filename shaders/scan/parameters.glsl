// What both scan kernels share. The source is seen as outer by extent by inner, and the scanned
// axis is cut into `splits` parts of `split_length`.
//
// A launch without `result` writes each part's total to `totals`, which is outer by splits by
// inner. A launch with it reads them as `earlier_totals`, and their scan as `carries`. `leading` is
// 1 if the result has INITIAL before the first element of the axis, else 0. The exponents, if any,
// belong to the source, to those two, and to whichever array is written.

parameters {
    Output result;
    Output totals;
    Input earlier_totals;
    Input carries;
    Input source_exponents;
    Input total_exponents;
    Input carry_exponents;
    Output exponents;
    Index outer;
    Index extent;
    Index inner;
    Index split_length;
    Index leading;
    Divisor splits;
    Divisor lanes;
};

#include "common/partial.glsl"
#include "scan/carry.glsl"

// Four neighbours of the source, of which the first `count` are valid. `at` itself must exist.
Partial[4] fetch_partials(Index at, int count) {
    FETCHED values[4] = fetch_quad(at, count);
    Partial partials[4];
    [[unroll]] for (int item = 0; item < 4; ++item) {
        Index own = item < count ? at + item : at;
        partials[item] = partial_of(values[item], p.source_exponents, own);
    }
    return partials;
}

void store_total(Index at, Partial total) {
    FETCHED_store(p.totals, at, finish(total, p.exponents, at));
}

// Stores the first `count` of four neighbours in the result.
void store_values(Index at, int count, FETCHED values[4]) {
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

void store_results(Index at, int count, Partial partials[4]) {
    FETCHED values[4];
    [[unroll]] for (int item = 0; item < 4; ++item) {
        values[item] = finish(partials[item], item < count ? p.exponents : 0ul, at + item);
    }
    store_values(at, count, values);
}
