// Gaussian elimination on the rows of tridiagonal systems, in an order that suits a tree.
//
// The systems, once for each right-hand side, lie end to end, with rows of the identity before and
// after. An invocation takes a chunk of rows. The two unknowns at each of its ends also occur in
// the next chunk, and the others do not. So it may eliminate those with any pivots, which leaves
// two rows in four unknowns: a node. Two neighbouring nodes become one in the same way.

#include "linalg/scalar.glsl"

const int SPAN = WORKGROUP_SIZE * CHUNK;  // an odd CHUNK spreads the chunks over all banks
const int LOWER = 0, DIAGONAL = SPAN, UPPER = 2 * SPAN, SIDE = 3 * SPAN;
shared T staged[4 * SPAN];

// The first two coefficients are for the unknowns at the left end, and the others for the unknown
// to be eliminated next and those that follow.
const int NEXT = 2, WIDTH = 6;
struct Row {
    T at[WIDTH];
    T side;
    bool sums_to_zero;  // as it would without rounding
};
// Each merge keeps two pivot rows of this many values.
const int KEPT = WIDTH + 1;

// The first is the diagonal's row, and the second the first row of the chunk.
Row rows[4];
bool has_seen_non_finite = false;

void stage_rows() {
    [[unroll]] for (int turn = 0; turn < CHUNK; ++turn) {
        int at = turn * WORKGROUP_SIZE + int(gl_LocalInvocationID.x);
        Index position = workgroup_index() * SPAN + at - 1;
        bool inside = is_below(position, p.count);
        Index system = inside ? position : 0;
        Index row = split_off(system, p.size);
        Index column = split_off(system, p.columns);
        Index last = p.size.value - 1;
        Index before = max(row - 1, Index(0));
        Index after = row < last ? row : before;
        T lower = T_load(p.lower, system * p.lower_strides[0] + before * p.lower_strides[1]);
        T upper = T_load(p.upper, system * p.upper_strides[0] + after * p.upper_strides[1]);
        T diagonal =
            T_load(p.diagonal, system * p.diagonal_strides[0] + row * p.diagonal_strides[1]);
        T side = T_load(p.b,
                        system * p.b_strides[0] + column * p.b_strides[1] + row * p.b_strides[2]);
        staged[LOWER + at] = row > 0 ? lower : ZERO;
        staged[DIAGONAL + at] = inside ? diagonal : ONE;
        staged[UPPER + at] = inside && row < last ? upper : ZERO;
        staged[SIDE + at] = inside ? side : ZERO;
    }
}

// The leading bits of the larger part, which grow about as its logarithm does.
int magnitude(T value) {
    uint64_t bits = max(magnitude_bits(real_part(value)), magnitude_bits(imaginary_part(value)));
    return int(bits >> (8 * T_BYTES / (1 + T_IS_COMPLEX) - 32));
}

const int INFINITE = T_BYTES / (1 + T_IS_COMPLEX) == 4 ? 0x7F800000 : 0x7FF00000;

// `first` is the place of its coefficient below the diagonal.
Row staged_row(int row, int first) {
    int at = int(gl_LocalInvocationID.x) * CHUNK + row;
    T lower = staged[LOWER + at];
    T diagonal = staged[DIAGONAL + at];
    T upper = staged[UPPER + at];
    Row made;
    made.side = staged[SIDE + at];
    bool is_finite = max(max(magnitude(lower), magnitude(upper)), magnitude(diagonal)) < INFINITE;
    has_seen_non_finite = has_seen_non_finite || !is_finite || magnitude(made.side) >= INFINITE;
    if (!is_finite) {
        // The coefficients stay finite, so that a zero between two systems keeps them apart.
        // An infinite diagonal alone makes its unknown zero, as in LAPACK.
        int others = max(max(magnitude(lower), magnitude(upper)), magnitude(made.side));
        bool vanishes = others < INFINITE && magnitude(diagonal) == INFINITE;
        made.side = vanishes ? ZERO : T(uintBitsToFloat(0x7FC00000u));
        lower = upper = ZERO;
        diagonal = ONE;
    }
    [[unroll]] for (int place = 0; place < WIDTH; ++place) {
        int band = place - first;
        made.at[place] = band == 0 ? lower : (band == 1 ? diagonal : (band == 2 ? upper : ZERO));
    }
    // If the sum was rounded, one of these differs.
    made.sums_to_zero =
        lower + upper == -diagonal && lower + diagonal == -upper && upper + diagonal == -lower;
    return made;
}

// How large the candidate is beside the rest of its row; zero at best. Unlike its size alone, this
// keeps the coefficients for the left end from growing with each step.
int merit(Row row) {
    int largest = 0;
    [[unroll]] for (int place = 0; place < WIDTH; ++place) {
        largest = max(largest, magnitude(row.at[place]));
    }
    return row.at[NEXT] == ZERO ? -0x7FFFFFFF : magnitude(row.at[NEXT]) - largest;
}

// Keeps a NaN from passing through a zero.
T without_term(T sum, T coefficient, T value) {
    return coefficient == ZERO ? sum : subtract_product(sum, coefficient, value);
}

// Eliminates the next unknown from `count` rows, whose coefficients end at `width`. The others move
// up by a row and by a place, and the pivot's row comes back.
Row eliminate(int count, int width) {
    int best = merit(rows[0]);
    [[dont_flatten]] if (best < 0 && p.definite == 0) {
        [[unroll]] for (int row = 1; row < 4; ++row) {
            if (row < count && merit(rows[row]) > best) {
                Row displaced = rows[0];
                rows[0] = rows[row];
                rows[row] = displaced;
                best = merit(rows[0]);
            }
        }
    }
    Row pivot = rows[0];
    [[unroll]] for (int row = 1; row < 4; ++row) {
        if (row < count) {
            Row old = rows[row];
            bool is_apart = old.at[NEXT] == ZERO;
            T multiplier = divide(is_apart ? pivot.at[NEXT] : old.at[NEXT], pivot.at[NEXT]);
            multiplier = is_apart ? ZERO : multiplier;
            [[unroll]] for (int place = 0; place < WIDTH; ++place) {
                int from = place < NEXT ? place : min(place + 1, WIDTH - 1);
                T updated = subtract_product(old.at[from], multiplier, pivot.at[from]);
                rows[row - 1].at[place] = place + 1 < width ? updated : ZERO;
            }
            rows[row - 1].side = without_term(old.side, multiplier, pivot.side);
            rows[row - 1].sums_to_zero = old.sums_to_zero && (is_apart || pivot.sums_to_zero);
        }
    }
    return pivot;
}

// Between the steps of a chunk, its first row is rows[0] and its latest is rows[1].
void start_chunk() {
    rows[0] = staged_row(0, 0);
    rows[1] = staged_row(1, 1);
}

// Eliminates the chunk's unknown of this number, from 1 to CHUNK - 2.
Row eliminate_in_chunk(int unknown) {
    Row first = rows[0];
    rows[0] = rows[1];
    rows[1] = first;
    rows[2] = staged_row(unknown + 1, NEXT);
    return eliminate(3, NEXT + 3);
}
