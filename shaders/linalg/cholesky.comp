// The Cholesky factor of a small matrix, or of a narrow panel that starts on the diagonal. A team
// factors the square at the top, and with it one chunk of the rows below. Nothing above the
// diagonal is used. A pivot that is not positive leaves a zero on the factor's diagonal.

parameters {
#include "linalg/team_fields.glsl"
    Input a;
    InOut factor;
    Index a_strides[3];
    Index factor_strides[3];
    Index rows;
    Divisor chunks;
    int chunk_rows;
    int width;
};

#include "linalg/team.glsl"

T_REAL root_of_pivot(int turn) {
    T_REAL pivot = real_part(TILE(turn, turn));
    return pivot <= T_REAL(0) ? T_REAL(0) : math_sqrt(pivot);
}

void main() {
    Index matrix;
    if (!join_team(matrix)) {
        return;
    }
    Index chunk = split_off(matrix, p.chunks);
    Index first = p.width + chunk * p.chunk_rows;
    int rows = int(min(p.rows - first, Index(p.chunk_rows)));
    int end = p.width + rows;
    load_block(BLOCK(a, matrix, CORNER(0, 0), p.width, p.width), 0, 0);
    load_block(BLOCK(a, matrix, CORNER(first, 0), rows, p.width), p.width, 0);
    barrier();

    // The diagonal keeps its squares until the end, since every lane reads it.
    for (int turn = 0; turn < p.width; ++turn) {
        FOR_EACH(row, turn + 1, end) {
            TILE(row, turn) = divide_by_real(TILE(row, turn), root_of_pivot(turn));
        }
        barrier();
        FOR_COLUMNS(column, turn + 1, p.width) {
            T mirrored = conjugate(TILE(column, turn));
            FOR_ROWS(row, column, end) {
                TILE(row, column) = subtract_product(TILE(row, column), TILE(row, turn), mirrored);
            }
        }
        barrier();
    }
    FOR_ROWS(row, 0, p.width) {
        FOR_COLUMNS(column, row, p.width) {
            TILE(row, column) = column == row ? from_real(root_of_pivot(row)) : ZERO;
        }
    }
    barrier();

    if (chunk == 0) {
        store_block(BLOCK(factor, matrix, CORNER(0, 0), p.width, p.width), 0, 0);
    }
    store_block(BLOCK(factor, matrix, CORNER(first, 0), rows, p.width), p.width, 0);
}
