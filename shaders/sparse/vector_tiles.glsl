// How the product of a CSR matrix with a vector is shared out.
//
// Each row is laid on a path as its entries and one more step, so that empty rows count too, and the
// path is cut into tiles. A row belongs to the tile in which it starts. The last row of a tile may
// run on: if it has at most OVERHANG entries its owner takes them all, and otherwise what lies in
// each later tile is that tile's *spill*.

#include "sparse/csr_entries.glsl"

const int WINDOW = OWN * WORKGROUP_SIZE;
const int TILE = WINDOW - OVERHANG;
const int FAN = 8;
const int TOPS = WORKGROUP_SIZE / FAN;

shared T parts[WORKGROUP_SIZE];
shared T tops[TOPS];

// Where a tile begins.
struct Border {
    Index row;    // the first that starts in the tile, or later
    Index entry;  // that row's first
    Index cut;    // from here to `entry` are spills, of this tile and perhaps later ones
};

Border find_border(Index tile) {
    Index row = first_row_from(tile * TILE, 1);
    Index entry = row_start(row);
    Index before = max(row - 1, Index(0));
    Index start = row_start(before);
    Index cut = entry - start > OVERHANG ? clamp(tile * TILE - before, start, entry) : entry;
    return Border(row, entry, cut);
}

// The terms of up to WINDOW entries, of which there is at least one. Those past the end repeat the
// last, so that no branch stands between the loads.
void load_terms(Index begin, Index end, out T terms[OWN]) {
    Index columns[OWN];
    [[unroll]] for (int at = 0; at < OWN; ++at) {
        Index entry = min(begin + at * WORKGROUP_SIZE + Index(gl_LocalInvocationID.x), end - 1);
        columns[at] = column_of(entry);
        terms[at] = value_of(entry);
    }
    [[unroll]] for (int at = 0; at < OWN; ++at) {
        terms[at] = multiply(terms[at], T_load(p.x, columns[at]));
    }
}

// This invocation's share of the sum of such terms.
T share_of_terms(Index begin, Index end) {
    T terms[OWN];
    load_terms(begin, end, terms);
    T sum = T(0);
    [[unroll]] for (int at = 0; at < OWN; ++at) {
        bool counts = begin + at * WORKGROUP_SIZE + Index(gl_LocalInvocationID.x) < end;
        sum = add(sum, counts ? terms[at] : T(0));
    }
    return sum;
}

// Leaves each invocation's share in `parts`, and the sums of FAN neighbours in `tops`. The whole
// workgroup must call this.
void pool(T share) {
    int own = int(gl_LocalInvocationID.x);
    parts[own] = share;
    barrier();
    if (own < TOPS) {
        T sum = T(0);
        [[unroll]] for (int at = 0; at < FAN; ++at) {
            sum = add(sum, parts[own * FAN + ((at + own) & (FAN - 1))]);
        }
        tops[own] = sum;
    }
    barrier();
}

T add_tops(T sum, int begin, int end) {
    for (int at = begin; at < end; ++at) {
        sum = add(sum, tops[at]);
    }
    return sum;
}
