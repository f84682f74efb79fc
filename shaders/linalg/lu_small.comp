// Solves A X = B by elimination with partial pivoting, for small matrices with any strides. A team
// holds one A beside one chunk of the columns of its B. B may have no columns.
//
// If the factors are asked for, A may be tall, and X is B as the elimination leaves it.

parameters {
#include "linalg/team_fields.glsl"
    Input a;
    Input b;
    InOut x;
    InOut factors;
    Output pivots;     // the diagonal of U, negated where rows were exchanged
    Output exchanges;  // the row that each turn took its pivot from; only with the factors
    Index a_strides[3];
    Index b_strides[3];
    Index x_strides[3];
    Index factors_strides[3];
    Index columns;
    Divisor chunks;
    int chunk_columns;
    int rows;
    int size;
};

#include "linalg/substitute.glsl"

// The row of the first largest element on or below the diagonal. A NaN counts as largest.
int find_pivot(int column) {
    int best_row = column;
    T_REAL best = T_REAL(0);
    for (int row = column; row < p.rows; ++row) {
        T_REAL size = pivot_size(TILE(row, column));
        if (real_to_bits(size) > real_to_bits(best)) {
            best = size;
            best_row = row;
        }
    }
    return best_row;
}

void main() {
    Index matrix;
    if (!join_team(matrix)) {
        return;
    }
    Index first = split_off(matrix, p.chunks) * p.chunk_columns;
    int columns = int(min(p.columns - first, Index(p.chunk_columns)));
    int end = p.size + columns;
    bool keeps_factors = p.factors != 0;
    load_block(BLOCK(a, matrix, CORNER(0, 0), p.rows, p.size), 0, 0);
    load_block(BLOCK(b, matrix, CORNER(0, first), p.rows, columns), 0, p.size);
    barrier();

    for (int turn = 0; turn < p.size; ++turn) {
        int pivot_row = find_pivot(turn);
        T pivot = TILE(pivot_row, turn);
        if (has_job && first == 0 && lane == 0) {
            T_store(p.pivots, matrix * p.size + turn, pivot_row == turn ? pivot : -pivot);
            if (keeps_factors) {
                store_bits4(address_of(p.exchanges, matrix * p.size + turn, 4), uint(pivot_row));
            }
        }
        barrier();
        FOR_EACH(column, keeps_factors ? 0 : turn, end) {
            T displaced = TILE(turn, column);
            TILE(turn, column) = TILE(pivot_row, column);
            TILE(pivot_row, column) = displaced;
        }
        barrier();
        FOR_EACH(row, turn + 1, p.rows) {
            TILE(row, turn) = pivot == ZERO ? ZERO : divide(TILE(row, turn), pivot);
        }
        barrier();
        FOR_COLUMNS(column, turn + 1, end) {
            T above = TILE(turn, column);
            FOR_ROWS(row, turn + 1, p.rows) {
                TILE(row, column) = subtract_product(TILE(row, column), TILE(row, turn), above);
            }
        }
        barrier();
    }
    if (p.columns > 0 && !keeps_factors) {
        substitute_back(p.size, end, false);
    }
    store_block(BLOCK(x, matrix, CORNER(0, first), p.rows, columns), 0, p.size);
    if (keeps_factors && first == 0) {
        store_block(BLOCK(factors, matrix, CORNER(0, 0), p.rows, p.size), 0, 0);
    }
}
