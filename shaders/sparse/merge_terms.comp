// Sorts the terms of each row of a sparse product by column, and sums those of one column in their
// order. The first of them gets the sum, and the others zero. An invocation takes a term, whose row
// is the fused source, and compares it with all of that row, so rows must be short.

parameters {
    Input columns;
    Input terms;
    Input starts;  // int64: each row's first term, and the end
    Output sorted_columns;
    Output sums;
};

T add(T x, T y) { return ADD; }

void main() {
    Index own = invocation_index();
    if (own >= p.fused_count) {
        return;
    }
    Index row = Index(fetch(own));
    Index begin = Index(load_bits8(address_of(p.starts, row, 8)));
    int extent = int(Index(load_bits8(address_of(p.starts, row + 1, 8))) - begin);
    uint64_t columns = address_of(p.columns, begin, COLUMN_BYTES);
    COLUMN column = COLUMN_load(p.columns, own);
    int place = int(own - begin);
    int smaller = 0;
    int earlier = 0;
    int last = place;
    for (int at = 0; at < extent; ++at) {
        COLUMN other = COLUMN_load(columns, at);
        smaller += int(other < column);
        earlier += int(other == column && at < place);
        last = other == column ? at : last;
    }
    T sum = T(0);
    for (int at = place; earlier == 0 && at <= last; ++at) {
        if (COLUMN_load(columns, at) == column) {
            sum = add(sum, T_load(p.terms, begin + at));
        }
    }
    COLUMN_store(p.sorted_columns, begin + smaller + earlier, column);
    T_store(p.sums, begin + smaller + earlier, sum);
}
