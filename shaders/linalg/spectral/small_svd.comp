// Singular value decompositions of small matrices with any strides and no more columns than rows.
// One-sided Jacobi rotations make the columns orthogonal. A workgroup solves TEAMS matrices; see
// jacobi.glsl. A matrix that is not finite gets NaN for its values.

parameters {
    Input a;
    Output u;  // or none, and then no vh
    Output values;
    Output vh;
    Index batch;
    Index batch_stride;
    Index row_stride;
    Index column_stride;
    int rows;
    int columns;
    int u_columns;
};

#include "linalg/spectral/jacobi.glsl"

bool orthogonalise(int left, int right) {
    T_REAL first = 0.0;
    T_REAL second = 0.0;
    T coupling = ZERO;
    for (int row = 0; row < p.rows; ++row) {
        first += squared_modulus(A(row, left));
        second += squared_modulus(A(row, right));
        coupling = add_product(coupling, conjugate(A(row, left)), A(row, right));
    }
    // The margin ensures that every column that main keeps has been rotated.
    if (min(first, second) < 0.25 * NEGLIGIBLE * NEGLIGIBLE) {
        return false;
    }
    if (modulus(coupling) <= EPSILON * math_sqrt(first) * math_sqrt(second)) {
        return false;
    }
    Rotation rotation = make_rotation(first, second, coupling);
    for (int row = 0; row < p.rows; ++row) {
        ROTATE(A(row, left), A(row, right), rotation.sine, rotation.versine)
    }
    for (int row = 0; row < p.columns; ++row) {
        ROTATE(V(row, left), V(row, right), rotation.sine, rotation.versine)
    }
    return true;
}

// Makes a column a unit vector, or zero if it is negligible, and returns its former length.
T_REAL normalise(int column) {
    T_REAL largest = 0.0;
    for (int row = 0; row < p.rows; ++row) {
        largest = max(largest, larger_part(A(row, column)));
    }
    int exponent = exponent_field(largest);
    T_REAL squares = 0.0;
    for (int row = 0; row < p.rows; ++row) {
        squares += squared_modulus(scale_by(A(row, column), -exponent));
    }
    T_REAL norm = scale_by(math_sqrt(squares), exponent);
    for (int row = 0; row < p.rows; ++row) {
        A(row, column) = norm < NEGLIGIBLE ? ZERO : divide_by_real(A(row, column), norm);
    }
    return norm;
}

// Fills a zero column from the coordinate axis that lies farthest from the span of the others.
void complete(int column) {
    int axis = 0;
    T_REAL least = 2.0;
    for (int row = 0; row < p.rows; ++row) {
        T_REAL squares = 0.0;
        for (int other = 0; other < p.u_columns; ++other) {
            squares += squared_modulus(A(row, other));
        }
        axis = squares < least ? row : axis;
        least = min(least, squares);
    }
    A(axis, column) = ONE;
    for (int pass = 0; pass < 2; ++pass) {
        for (int other = 0; other < p.u_columns; ++other) {
            T overlap = ZERO;
            for (int row = 0; other != column && row < p.rows; ++row) {
                overlap = add_product(overlap, conjugate(A(row, other)), A(row, column));
            }
            for (int row = 0; overlap != ZERO && row < p.rows; ++row) {
                A(row, column) = subtract_product(A(row, column), overlap, A(row, other));
            }
        }
    }
    normalise(column);
}

void main() {
    load_matrix(p.rows, p.columns, false);
    for (int sweep = 0; sweep < MOST_SWEEPS; ++sweep) {
        bool rotated = false;
        for (int turn = 0; turn < count_rounds(p.columns); ++turn) {
            int left;
            int right;
            if (find_pair(turn, p.columns, left, right)) {
                rotated = orthogonalise(left, right) || rotated;
            }
            barrier();
        }
        if (has_converged(sweep, rotated)) {
            break;
        }
    }
    for (int column = LANE; column < p.u_columns; column += LANES) {
        VALUE(column) = normalise(column);
    }
    sort_columns(p.u_columns, T_REAL(-1));
    if (LANE == 0 && p.u != 0ul && MATRIX < p.batch) {
        for (int rank = 0; rank < p.u_columns; ++rank) {
            if (VALUE(ORDER(rank)) < NEGLIGIBLE) {
                complete(ORDER(rank));
            }
        }
    }
    barrier();
    if (MATRIX >= p.batch) {
        return;
    }
    store_values(p.values, p.columns);
    if (p.u == 0ul) {
        return;
    }
    for (int at = LANE; at < p.rows * p.u_columns; at += LANES) {
        T x = A(at / p.u_columns, ORDER(at % p.u_columns));
        T_store(p.u, MATRIX * p.rows * p.u_columns + at, x);
    }
    for (int at = LANE; at < p.columns * p.columns; at += LANES) {
        T x = conjugate(V(at % p.columns, ORDER(at / p.columns)));
        T_store(p.vh, MATRIX * p.columns * p.columns + at, x);
    }
}
