// The product of a CSR matrix with a contiguous matrix x. An invocation takes four columns of one
// *line* of the result. The columns go in slabs, so that a slab of x can stay in the cache.
//
// In the last launch a line is a row. Before it, the entries are cut into *chunks*, and then into
// *groups* of chunks, and each that lies within one row is a line. A long row is thus summed from
// its groups, a few chunks and a few entries. If ALIGNED, the lines of all four arrays are quads.

parameters {
#include "sparse/csr_fields.glsl"
    InOut result;
    Input chunk_sums;  // if `levels` is at least 1
    Input group_sums;  // if it is 2
    Index columns;
    Index span;  // the entries of a line, or 0 for rows
    Divisor lines;
    Divisor lanes;  // the invocations across a slab
    Divisor chunk;  // its entries
    Divisor group;  // its chunks
    int levels;
};

#include "sparse/csr_entries.glsl"

Index own_columns[4];

T[4] load_line(Input matrix, Index line) {
    Index start = line * p.columns;
#if ALIGNED
    return T_load_quad(matrix, start + own_columns[0]);
#else
    T values[4];
    [[unroll]] for (int at = 0; at < 4; ++at) {
        values[at] = T_load(matrix, start + min(own_columns[at], p.columns - 1));
    }
    return values;
#endif
}

void add_entries(inout T sums[4], Index begin, Index end) {
    for (Index first = begin; first < end; first += IN_FLIGHT) {
        T values[IN_FLIGHT];
        T factors[IN_FLIGHT][4];
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            Index entry = min(first + turn, end - 1);
            values[turn] = value_of(entry);
            factors[turn] = load_line(p.x, column_of(entry));
        }
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            [[unroll]] for (int at = 0; at < 4; ++at) {
                T sum = add(sums[at], multiply(values[turn], factors[turn][at]));
                sums[at] = first + turn < end ? sum : sums[at];
            }
        }
    }
}

void add_lines(inout T sums[4], Input matrix, Index begin, Index end) {
    for (Index line = begin; line < end; ++line) {
        T values[4] = load_line(matrix, line);
        [[unroll]] for (int at = 0; at < 4; ++at) {
            sums[at] = add(sums[at], values[at]);
        }
    }
}

// Whether [begin, end) holds whole units, and which.
bool find_whole(Index begin, Index end, Divisor unit, out Index first, out Index last) {
    first = quotient(begin + unit.value - 1, unit);
    last = quotient(end, unit);
    return first < last;
}

void main() {
    Index slab = invocation_index();
    Index lane = split_off(slab, p.lanes);
    Index line = split_off(slab, p.lines);
    [[unroll]] for (int at = 0; at < 4; ++at) {
        Index within = ALIGNED != 0 ? 4 * lane + at : lane + at * p.lanes.value;
        own_columns[at] = 4 * p.lanes.value * slab + within;
    }
    if (own_columns[0] >= p.columns) {
        return;
    }
    Index begin = line * p.span;
    Index end = begin + p.span;
    if (p.span == 0) {
        begin = row_start(line);
        end = row_start(line + 1);
        is_corrupt = is_corrupt || end < begin;
    } else {
        Index next = first_row_from(begin + 1, 0);
        if (next == 0 || row_start(next) < end) {
            return;
        }
    }

    Index first_chunk;
    Index end_chunk;
    bool has_chunks = find_whole(begin, end, p.chunk, first_chunk, end_chunk) && p.levels > 0;
    T sums[4] = T[4](T(0), T(0), T(0), T(0));
    [[dont_unroll]] for (int side = 0; side <= int(has_chunks); ++side) {
        add_entries(sums, side == 0 ? begin : end_chunk * p.chunk.value,
                    side == 0 && has_chunks ? first_chunk * p.chunk.value : end);
    }
    if (has_chunks) {
        Index first_group;
        Index end_group;
        if (find_whole(first_chunk, end_chunk, p.group, first_group, end_group) && p.levels > 1) {
            add_lines(sums, p.chunk_sums, first_chunk, first_group * p.group.value);
            add_lines(sums, p.chunk_sums, end_group * p.group.value, end_chunk);
            add_lines(sums, p.group_sums, first_group, end_group);
        } else {
            add_lines(sums, p.chunk_sums, first_chunk, end_chunk);
        }
    }

#if ALIGNED
    T_store_quad(p.result, line * p.columns + own_columns[0], sums);
#else
    [[unroll]] for (int at = 0; at < 4; ++at) {
        if (own_columns[at] < p.columns) {
            T_store(p.result, line * p.columns + own_columns[at], sums[at]);
        }
    }
#endif
    report_if_corrupt();
}
