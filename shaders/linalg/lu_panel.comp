// LU with partial pivoting of up to WIDTH columns, in place, in Crout's order. A workgroup factors
// one panel, whose columns must be contiguous.
//
// Each row belongs to one invocation, and only that one touches it in device memory. Finished rows
// gather in shared memory.

#include "linalg/scalar.glsl"

parameters {
    InOut panel;
    InOut pivots;     // the diagonal of U, negated where rows were exchanged
    InOut exchanges;  // the row that each turn took its pivot from, laid out alike, if wanted
    Output moves;     // for each matrix, 2 WIDTH pairs of a source row and its destination
    Index matrices;
    Index matrix_stride;
    Index column_stride;
    Index pivots_stride;
    int first_row;
    int rows;
    int width;
};

// A row's multipliers are read once for this many columns, and so many loads are in flight.
const int STRIP = T_BYTES > 8 ? 4 : 8;
// A bid is the leading bits of a candidate's size, with the invocation in these low ones. Each bids
// twice, numbered from either end, so the winners differ if there is a tie. Further rounds then
// compare the rest of the bits, and the rows.
const uint BIDDER_MASK = 1023u;
const int ROUNDS = 5;

shared T finished[WIDTH][WIDTH + 1];
shared T pivot_row[WIDTH];
shared T displaced_row[WIDTH];
shared uint highest_bids[WIDTH][ROUNDS];
shared int exchanged_with[WIDTH];

uint64_t panel;

T load(int row, int column) { return T_load(panel, column * p.column_stride + row); }
void store(int row, int column, T value) { T_store(panel, column * p.column_stride + row, value); }

// Never zero, which stands for no candidate.
uint64_t rank_of(T value) {
    uint64_t bits = uint64_t(real_to_bits(pivot_size(value)));
    return (bits << (64 - 8 * T_BYTES / (1 + T_IS_COMPLEX))) | (1ul << 63);
}

// Divides an element by its column's pivot.
T finish_multiplier(int row, int column, T element) {
    T pivot = finished[column][column];
    T multiplier = pivot == ZERO ? ZERO : divide(element, pivot);
    store(row, column, multiplier);
    return multiplier;
}

// Applies the eliminations of all earlier strips to the one from `start`. Gives its first element.
T catch_up(int row, int start) {
    T values[STRIP];
    [[unroll]] for (int at = 0; at < STRIP; ++at) {
        values[at] = load(row, min(start + at, p.width - 1));
    }
    for (int first = 0; first < start; first += STRIP) {
        T multipliers[STRIP];
        [[unroll]] for (int at = 0; at < STRIP; ++at) {
            multipliers[at] = load(row, first + at);
        }
        if (first + STRIP == start) {
            multipliers[STRIP - 1] = finish_multiplier(row, start - 1, multipliers[STRIP - 1]);
        }
        [[unroll]] for (int earlier = 0; earlier < STRIP; ++earlier) {
            [[unroll]] for (int at = 0; at < STRIP; ++at) {
                T upper = finished[first + earlier][start + at];
                values[at] = subtract_product(values[at], multipliers[earlier], upper);
            }
        }
    }
    [[unroll]] for (int at = 0; at < STRIP; ++at) {
        if (start > 0 && start + at < p.width) {
            store(row, start + at, values[at]);
        }
    }
    return values[0];
}

// Applies the eliminations of its own strip, from `start` on, to one element.
T eliminate(int row, int start, int column) {
    int last = column - 1;
    T value = load(row, column);
    T latest = load(row, last);
    T multipliers[STRIP - 2];
    [[unroll]] for (int at = 0; at < STRIP - 2; ++at) {
        multipliers[at] = load(row, min(start + at, last));
    }
    [[unroll]] for (int at = 0; at < STRIP - 2; ++at) {
        T next = subtract_product(value, multipliers[at], finished[start + at][column]);
        value = start + at < last ? next : value;
    }
    value = subtract_product(value, finish_multiplier(row, last, latest), finished[last][column]);
    store(row, column, value);
    return value;
}

// The pivot's row of U. Its own strip has caught up with the earlier ones, and the others have not.
T finish_element(int start, int turn, int column) {
    T value = pivot_row[column];
    for (int first = column < start + STRIP ? start : 0; first < turn; first += STRIP) {
        [[unroll]] for (int at = 0; at < STRIP; ++at) {
            T next = subtract_product(value, pivot_row[first + at], finished[first + at][column]);
            value = first + at < turn && column > turn ? next : value;
        }
    }
    return value;
}

void place_bid(int turn, int stage, uint bid) {
#if HAS_SUBGROUPS
    bid = bid == subgroupMax(bid) ? bid : 0u;
#endif
    if (bid != 0u) {
        atomicMax(highest_bids[turn][stage], bid);
    }
}

// Whether this is the first of the largest candidates, as LAPACK picks. The diagonal's owner has a
// candidate, so exactly one invocation wins.
bool wins_pivot(int turn, uint64_t rank, int candidate) {
    uint own = gl_LocalInvocationID.x;
    uint leading = uint(rank >> 32) & ~BIDDER_MASK;
    place_bid(turn, 0, leading | own);
    place_bid(turn, 1, leading | (BIDDER_MASK - own));
    barrier();
    uint highest = highest_bids[turn][0];
    if ((highest ^ highest_bids[turn][1]) == BIDDER_MASK) {
        return (leading | own) == highest;
    }
    bool wins = true;
    for (int stage = 2; stage < ROUNDS; ++stage) {
        uint bid = stage == 2 ? uint(rank >> 32) : (stage == 3 ? uint(rank) : ~uint(candidate));
        place_bid(turn, stage, wins ? bid : 0u);
        barrier();
        wins = wins && bid == highest_bids[turn][stage];
    }
    return wins;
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
        for (int stage = 0; stage < ROUNDS; ++stage) {
            highest_bids[own][stage] = 0u;
        }
        for (int row = 0; row < WIDTH; ++row) {
            finished[row][own] = ZERO;
        }
    }
    barrier();

    for (int turn = 0; turn < p.width; ++turn) {
        int start = turn - turn % STRIP;
        uint64_t best = 0ul;
        int candidate = -1;
        for (int row = own < turn ? own + WORKGROUP_SIZE : own; row < p.rows;
             row += WORKGROUP_SIZE) {
            T value = turn == start ? catch_up(row, start) : eliminate(row, start, turn);
            if (rank_of(value) > best) {
                best = rank_of(value);
                candidate = row;
            }
        }
        bool wins = wins_pivot(turn, best, candidate);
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
            [[unroll]] for (int column = 0; column < WIDTH; ++column) {
                if (column < p.width) {
                    store(candidate, column, displaced_row[column]);
                }
            }
        }
        if (own < p.width) {
            finished[turn][own] = finish_element(start, turn, own);
        }
        barrier();
    }

    for (int row = own < p.width ? own + WORKGROUP_SIZE : own; row < p.rows;
         row += WORKGROUP_SIZE) {
        finish_multiplier(row, p.width - 1, load(row, p.width - 1));
    }
    if (own < p.width) {
        for (int column = 0; column < p.width; ++column) {
            store(own, column, finished[own][column]);
        }
        T pivot = finished[own][own];
        T_store(p.pivots, matrix * p.pivots_stride + own,
                exchanged_with[own] == own ? pivot : -pivot);
        if (p.exchanges != 0) {
            store_bits4(address_of(p.exchanges, matrix * p.pivots_stride + own, 4),
                        uint(p.first_row + exchanged_with[own]));
        }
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
