// LU with partial pivoting of up to WIDTH columns, in place, in Crout's order. A workgroup factors
// one panel, whose columns must be contiguous.
//
// Each row belongs to one invocation, and only that one touches it in device memory. Finished rows
// gather in shared memory.

#include "linalg/scalar.glsl"

parameters {
    InOut panel;
    InOut pivots;  // the diagonal of U, negated where rows were exchanged
    Output moves;  // for each matrix, 2 WIDTH pairs of a source row and its destination
    Index matrices;
    Index matrix_stride;
    Index column_stride;
    Index pivots_stride;
    int rows;
    int width;
};

// So many loads are in flight at once.
const int BURST = 8;
// A bid is the leading bits of a candidate's size, with the invocation in these low ones. Sizes
// within a thousandth of each other may tie, which does not matter to stability.
const uint BIDDER_MASK = 1023u;

shared T finished[WIDTH][WIDTH + 1];
shared T pivot_row[WIDTH];
shared T displaced_row[WIDTH];
shared uint highest_bids[WIDTH];
shared int exchanged_with[WIDTH];

uint64_t panel;

T load(int row, int column) { return T_load(panel, column * p.column_stride + row); }
void store(int row, int column, T value) { T_store(panel, column * p.column_stride + row, value); }

uint rank_of(T value) {
    uint64_t bits = uint64_t(real_to_bits(pivot_size(value)));
    uint leading = uint(bits >> (8 * T_BYTES / (1 + T_IS_COMPLEX) - 32));
    return bits == 0 ? 0u : max(leading & ~BIDDER_MASK, BIDDER_MASK + 1u);
}

// Divides an element by its column's pivot.
T finish_multiplier(int row, int column) {
    T pivot = finished[column][column];
    T multiplier = pivot == ZERO ? ZERO : divide(load(row, column), pivot);
    store(row, column, multiplier);
    return multiplier;
}

// Applies all earlier eliminations to one element.
T eliminate(int row, int column) {
    T value = load(row, column);
    int last = column - 1;
    for (int first = 0; first < last; first += BURST) {
        T multipliers[BURST];
        [[unroll]] for (int at = 0; at < BURST; ++at) {
            multipliers[at] = load(row, min(first + at, last));
        }
        [[unroll]] for (int at = 0; at < BURST; ++at) {
            T next = subtract_product(value, multipliers[at], finished[first + at][column]);
            value = first + at < last ? next : value;
        }
    }
    if (column > 0) {
        value = subtract_product(value, finish_multiplier(row, last), finished[last][column]);
        store(row, column, value);
    }
    return value;
}

void place_bid(int turn, uint bid) {
#if HAS_SUBGROUPS
    bid = bid == subgroupMax(bid) ? bid : 0u;
#endif
    if (bid != 0u) {
        atomicMax(highest_bids[turn], bid);
    }
}

// Where the exchanges found the row that they leave at `row`.
int source_of(int row) {
    for (int turn = p.width - 1; turn >= 0; --turn) {
        int other = exchanged_with[turn];
        row = row == turn ? other : (row == other ? turn : row);
    }
    return row;
}

void main() {
    Index matrix = workgroup_index();
    if (matrix >= p.matrices) {
        return;
    }
    panel = address_of(p.panel, matrix * p.matrix_stride, T_BYTES);
    int own = int(gl_LocalInvocationID.x);
    if (own < WIDTH) {
        highest_bids[own] = 0u;
        for (int row = 0; row < WIDTH; ++row) {
            finished[row][own] = ZERO;
        }
    }
    barrier();

    for (int turn = 0; turn < p.width; ++turn) {
        uint bid = 0u;
        int candidate = -1;
        for (int row = own < turn ? own + WORKGROUP_SIZE : own; row < p.rows;
             row += WORKGROUP_SIZE) {
            uint offer = rank_of(eliminate(row, turn)) | (BIDDER_MASK - uint(own));
            if (offer > bid) {
                bid = offer;
                candidate = row;
            }
        }
        place_bid(turn, bid);
        barrier();

        // The diagonal's owner bids more than zero, so exactly one invocation wins.
        bool wins = bid == highest_bids[turn];
        bool exchanges = wins && candidate != turn;
        if (wins) {
            exchanged_with[turn] = candidate;
            [[unroll]] for (int column = 0; column < WIDTH; ++column) {
                pivot_row[column] = load(candidate, min(column, p.width - 1));
            }
        }
        if (own == turn) {
            [[unroll]] for (int column = 0; column < WIDTH; ++column) {
                displaced_row[column] = load(turn, min(column, p.width - 1));
            }
        }
        barrier();

        if (exchanges) {
            for (int column = 0; column < p.width; ++column) {
                store(candidate, column, displaced_row[column]);
            }
        }
        if (own < p.width) {
            T value = pivot_row[own];
            for (int earlier = 0; earlier < (own > turn ? turn : 0); ++earlier) {
                value = subtract_product(value, pivot_row[earlier], finished[earlier][own]);
            }
            finished[turn][own] = value;
        }
        barrier();
    }

    for (int row = own < p.width ? own + WORKGROUP_SIZE : own; row < p.rows;
         row += WORKGROUP_SIZE) {
        finish_multiplier(row, p.width - 1);
    }
    if (own < p.width) {
        for (int column = 0; column < p.width; ++column) {
            store(own, column, finished[own][column]);
        }
        T pivot = finished[own][own];
        T_store(p.pivots, matrix * p.pivots_stride + own,
                exchanged_with[own] == own ? pivot : -pivot);
    }
    if (own < 2 * WIDTH) {
        int turn = own % WIDTH;
        bool used = turn < p.width && (own < WIDTH || exchanged_with[turn] >= p.width);
        int destination = own < WIDTH || !used ? turn : exchanged_with[turn];
        int source = used ? source_of(destination) : destination;
        store_bits8(address_of(p.moves, matrix * 2 * WIDTH + own, 8),
                    packUint2x32(uvec2(source, destination)));
    }
}
