// Householder QR of small matrices with any strides. A team holds A beside Q, and each lane works
// on whole columns. Three more rows of the tile describe A's columns.

parameters {
#include "linalg/team_fields.glsl"
    Input a;
    Output q;
    Output r;
    Index a_strides[3];
    Index q_strides[3];
    Index r_strides[3];
    int rows;
    int columns;
    int q_columns;
};

#include "linalg/qr_reflector.glsl"
#include "linalg/team.glsl"

#define TAU(column) TILE(p.rows, column)
#define SCALE(column) TILE(p.rows + 1, column)
#define EXPONENT(column) TILE(p.rows + 2, column)

void scale_column(int column) {
    T_REAL largest = T_REAL(0);
    for (int row = 0; row < p.rows; ++row) {
        largest = max(largest, larger_part(TILE(row, column)));
    }
    int exponent = exponent_field(largest) - COLUMN_EXPONENT;
    for (int row = 0; row < p.rows; ++row) {
        TILE(row, column) = scale_by(TILE(row, column), -exponent);
    }
    EXPONENT(column) = from_real(T_REAL(exponent));
}

// The product of the tails below row `turn` of two columns, with the first conjugated.
T tail_product(int turn, int column) {
    T even = ZERO;
    T odd = ZERO;
    for (int row = turn + 1; row < p.rows; ++row) {
        T sum = add_product(even, conjugate(TILE(row, turn)), TILE(row, column));
        even = odd;
        odd = sum;
    }
    return even + odd;
}

// Leaves the tail in place, unscaled.
void find_reflector(int turn) {
    Reflector reflector = make_reflector(TILE(turn, turn), real_part(tail_product(turn, turn)));
    TILE(turn, turn) = reflector.diagonal;
    TAU(turn) = reflector.tau;
    SCALE(turn) = reflector.scale;
}

void reflect_column(int turn, int column, T tau) {
    T scale = SCALE(turn);
    T head = TILE(turn, column);
    T weight = multiply(tau, add_product(head, conjugate(scale), tail_product(turn, column)));
    TILE(turn, column) = head - weight;
    weight = multiply(weight, scale);
    for (int row = turn + 1; row < p.rows; ++row) {
        TILE(row, column) = subtract_product(TILE(row, column), TILE(row, turn), weight);
    }
}

void main() {
    Index matrix;
    if (!join_team(matrix)) {
        return;
    }
    int turns = min(p.rows, p.columns);
    load_block(BLOCK(a, matrix, CORNER(0, 0), p.rows, p.columns), 0, 0);
    barrier();
    FOR_EACH(column, 0, p.columns) {
        scale_column(column);
    }
    barrier();

    // The lane that brings a column up to date goes on to find its reflector.
    for (int turn = 0; turn <= turns; ++turn) {
        FOR_EACH(column, turn, p.columns) {
            if (turn > 0) {
                reflect_column(turn - 1, column, conjugate(TAU(turn - 1)));
            }
            if (column == turn && turn < turns) {
                find_reflector(turn);
            }
        }
        barrier();
    }

    FOR_EACH(column, 0, p.q_columns) {
        for (int row = 0; row < p.rows; ++row) {
            TILE(row, p.columns + column) = row == column ? ONE : ZERO;
        }
        for (int turn = min(column, turns - 1); turn >= 0; --turn) {
            reflect_column(turn, p.columns + column, TAU(turn));
        }
    }
    barrier();
    FOR_ROWS(row, 0, p.q_columns) {
        FOR_COLUMNS(column, 0, p.columns) {
            int exponent = int(real_part(EXPONENT(column)));
            TILE(row, column) = row <= column ? scale_by(TILE(row, column), exponent) : ZERO;
        }
    }
    barrier();
    store_block(BLOCK(r, matrix, CORNER(0, 0), p.q_columns, p.columns), 0, 0);
    store_block(BLOCK(q, matrix, CORNER(0, 0), p.rows, p.q_columns), 0, p.columns);
}
