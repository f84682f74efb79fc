// Solves A X = B by elimination with partial pivoting, for small matrices with any strides. A team
// holds one A beside one chunk of the columns of its B. B may have no columns.

parameters {
#include "linalg/team_fields.glsl"
    Input a;
    Input b;
    Output x;
    Output pivots;  // the diagonal of U, negated where rows were exchanged
    Index a_strides[3];
    Index b_strides[3];
    Index x_strides[3];
    Index columns;
    Divisor chunks;
    int chunk_columns;
    int size;
};

#include "linalg/substitute.glsl"

// The row of the first largest element on or below the diagonal. A NaN counts as largest.
int find_pivot(int column) {
    int best_row = column;
    T_REAL best = T_REAL(0);
    for (int row = column; row < p.size; ++row) {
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
    load_block(BLOCK(a, matrix, CORNER(0, 0), p.size, p.size), 0, 0);
    load_block(BLOCK(b, matrix, CORNER(0, first), p.size, columns), 0, p.size);
    barrier();

    for (int turn = 0; turn < p.size; ++turn) {
        int pivot_row = find_pivot(turn);
        T pivot = TILE(pivot_row, turn);
        if (has_job && first == 0 && lane == 0) {
            T_store(p.pivots, matrix * p.size + turn, pivot_row == turn ? pivot : -pivot);
        }
        barrier();
        FOR_EACH(column, turn, end) {
            T displaced = TILE(turn, column);
            TILE(turn, column) = TILE(pivot_row, column);
            TILE(pivot_row, column) = displaced;
        }
        barrier();
        FOR_EACH(row, turn + 1, p.size) {
            TILE(row, turn) = pivot == ZERO ? ZERO : divide(TILE(row, turn), pivot);
        }
        barrier();
        FOR_COLUMNS(column, turn + 1, end) {
            T above = TILE(turn, column);
            FOR_ROWS(row, turn + 1, p.size) {
                TILE(row, column) = subtract_product(TILE(row, column), TILE(row, turn), above);
            }
        }
        barrier();
    }
    if (p.columns > 0) {
        substitute_back(p.size, end, false);
        store_block(BLOCK(x, matrix, CORNER(0, first), p.size, columns), 0, p.size);
    }
}
