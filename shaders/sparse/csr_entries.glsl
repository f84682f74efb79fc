// Reads a CSR matrix whose indices may hold anything. It needs the fields of csr_fields.glsl, with
// `depth` and `count` above zero.

#include "common/fault.glsl"

// Whether this invocation has met a bad index.
bool is_corrupt = false;

T add(T x, T y) { return ADD; }
T multiply(T x, T y) { return MULTIPLY; }

// The index if it lies in [0, bound), else zero.
Index checked(int index, Index bound) {
    bool fits = index >= 0 && Index(index) < bound;
    is_corrupt = is_corrupt || !fits;
    return fits ? Index(index) : Index(0);
}

Index checked(int64_t index, Index bound) {
    bool fits = uint64_t(index) < uint64_t(bound);
    is_corrupt = is_corrupt || !fits;
    return fits ? Index(index) : Index(0);
}

Index row_start(Index row) { return checked(POINTER_load(p.indptr, row), p.count + 1); }

Index column_of(Index entry) { return checked(COLUMN_load(p.indices, entry), p.depth); }

T value_of(Index entry) {
    DATA stored = DATA_load(p.data, entry);
    return FROM_STORED;
}

// The first row whose start, with `weight` added for each row before it, is at least `position`.
// It is `rows` if there is none.
Index first_row_from(Index position, Index weight) {
    Index low = 0;
    Index high = p.rows;
    while (low < high) {
        Index middle = low + ((high - low) >> 1);
        if (row_start(middle) + weight * middle < position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void report_if_corrupt() {
    if (is_corrupt) {
        report_fault(p.fault, 0l, 0l);
    }
}
