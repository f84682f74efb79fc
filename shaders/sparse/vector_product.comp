// The product of a CSR matrix with a contiguous vector. A workgroup takes a tile, as in
// vector_tiles.glsl: it lays the terms in shared memory, and an invocation then sums each row. A
// short row is summed in order, and a longer one from the sums of whole groups of terms.
//
// If PREPARED, vector_spills.comp has run. Otherwise a workgroup finds its own borders, and sums
// all of its last row.

parameters {
#include "sparse/csr_fields.glsl"
    Output result;
    Input borders;
    Input spills;
    Index tiles;
};

#include "sparse/vector_tiles.glsl"

const int MOST_IN_ORDER = 32;
const int SPILLS_IN_ORDER = 64;

// A gap after every 16 spreads rows of an even length over the banks.
#define PADDED(at) ((at) + ((at) >> 4))

shared T window[PADDED(WINDOW)];
shared uint has_long_row;

#if PREPARED
Border load_border(Index tile) {
    return Border(Index(PLACE_load(p.borders, 3 * tile)), Index(PLACE_load(p.borders, 3 * tile + 1)),
                  Index(PLACE_load(p.borders, 3 * tile + 2)));
}

// This invocation's share of what the tile's last row has in later tiles.
T share_of_spills(Index tile, Border next) {
    Index end = min(tile + 1 + (next.entry - next.cut + TILE - 1) / TILE, p.tiles);
    T sum = T(0);
    for (Index at = tile + 1 + Index(gl_LocalInvocationID.x); at < end;) {
        T some = T(0);
        for (int turn = 0; turn < SPILLS_IN_ORDER && at < end; ++turn, at += WORKGROUP_SIZE) {
            some = add(some, T_load(p.spills, at));
        }
        sum = add(sum, some);
    }
    return sum;
}
#else
shared Border found[2];

T share_of_spills(Index tile, Border next) {
    T sum = T(0);
    for (Index begin = next.cut; begin < next.entry; begin += WINDOW) {
        sum = add(sum, share_of_terms(begin, next.entry));
    }
    return sum;
}
#endif

T add_terms(T sum, int begin, int end) {
    for (int at = begin; at < end; ++at) {
        sum = add(sum, window[PADDED(at)]);
    }
    return sum;
}

T add_parts(T sum, int begin, int end) {
    for (int at = begin; at < end; ++at) {
        sum = add(sum, parts[at]);
    }
    return sum;
}

T row_sum(int begin, int end) {
    if (end - begin <= MOST_IN_ORDER) {
        return add_terms(T(0), begin, end);
    }
    int first_part = (begin + OWN - 1) / OWN;
    int end_part = end / OWN;
    int low = min((first_part + FAN - 1) / FAN * FAN, end_part);
    int high = max(end_part / FAN * FAN, low);
    T sum = add_terms(add_terms(T(0), begin, first_part * OWN), end_part * OWN, end);
    sum = add_parts(add_parts(sum, first_part, low), high, end_part);
    return add_tops(sum, low / FAN, high / FAN);
}

Index extent_of(Index row) {
    Index extent = row_start(row + 1) - row_start(row);
    is_corrupt = extent < 0 || is_corrupt;
    return extent;
}

void write_row(Index row, T sum) {
#ifdef FUSED_EPILOGUE
    finish_quad(row, 1, T[4](T_round(sum), T(0), T(0), T(0)));
#else
    T_store(p.result, row, sum);
#endif
}

void main() {
    int own = int(gl_LocalInvocationID.x);
    Index tile = workgroup_index();
    if (tile >= p.tiles) {
        return;
    }
    if (own == 0) {
        has_long_row = 0u;
    }
#if PREPARED
    Border first = load_border(tile);
    Border next = load_border(tile + 1);
    barrier();
#else
    if (own < 2) {
        found[own] = find_border(tile + own);
    }
    barrier();
    Border first = found[0];
    Border next = found[1];
#endif
    // Tiles that all pass this test cover every row, so that none goes unchecked.
    bool is_in_order = is_below(next.row - first.row, TILE + 1);
    is_corrupt = is_corrupt || !is_in_order;
    int rows = is_in_order ? int(next.row - first.row) : 0;
    if (rows == 0) {
        report_if_corrupt();
        return;
    }

    int entries = int(clamp(next.cut - first.entry, Index(0), Index(WINDOW)));
    // No branch stands between these loads, so that the rows' starts arrive with the entries.
    Index longest = max(extent_of(first.row + min(own, rows - 1)),
                        extent_of(first.row + min(own + WORKGROUP_SIZE, rows - 1)));
    bool has_bad_row = is_corrupt;
    T terms[OWN];
    load_terms(first.entry, max(first.entry + entries, Index(1)), terms);
    is_corrupt = entries > 0 ? is_corrupt : has_bad_row;
    [[unroll]] for (int at = 0; at < OWN; ++at) {
        window[PADDED(at * WORKGROUP_SIZE + own)] = terms[at];
    }
    for (int at = own + 2 * WORKGROUP_SIZE; at < rows; at += WORKGROUP_SIZE) {
        longest = max(longest, extent_of(first.row + at));
    }
    if (longest > MOST_IN_ORDER) {
        atomicOr(has_long_row, 1u);
    }
    barrier();

    T spilled = T(0);
    if (next.cut < next.entry) {
        pool(share_of_spills(tile, next));
        if (own == (rows - 1) % WORKGROUP_SIZE) {
            spilled = add_tops(T(0), 0, TOPS);
        }
    }
    if (has_long_row != 0u) {
        pool(add_terms(T(0), own * OWN, own * OWN + OWN));
    }
    for (int at = own; at < rows; at += WORKGROUP_SIZE) {
        Index row = first.row + at;
        int begin = int(clamp(row_start(row) - first.entry, Index(0), Index(entries)));
        int end = int(clamp(row_start(row + 1) - first.entry, Index(0), Index(entries)));
        T sum = row_sum(begin, end);
        write_row(row, at == rows - 1 ? add(sum, spilled) : sum);
    }
    report_if_corrupt();
}
