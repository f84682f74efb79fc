// Brings the rows below the pivot up to date, and multiplies them by the step's reflector; see
// condense.glsl. A team of 2^lane_bits lanes takes ROWS rows.

parameters {
    InOut matrices;
    Input reflectors;
    InOut products;
    Input taus;
    Index batch;
    Index size;
    Index steps;
    Index step;
    Divisor teams_per_matrix;
    uint lane_bits;
};

#include "linalg/spectral/condense.glsl"
#include "linalg/spectral/team.glsl"

struct Sums {
    T of_row[ROWS];
};

Sums add_sums(Sums x, Sums y) {
    [[unroll]] for (int row = 0; row < ROWS; ++row) {
        x.of_row[row] += y.of_row[row];
    }
    return x;
}

DEFINE_TEAM_FOLD(team_sums, Sums, add_sums(x, y))

void main() {
    uint lanes = 1u << p.lane_bits;
    Index lane = Index(gl_LocalInvocationID.x & (lanes - 1u));
    Index matrix = workgroup_index() * Index(WORKGROUP_SIZE >> p.lane_bits) +
                   Index(gl_LocalInvocationID.x >> p.lane_bits);
    Index first_row = PIVOT_ROW + 1 + split_off(matrix, p.teams_per_matrix) * ROWS;
    int rows = matrix < p.batch ? int(min(p.size - first_row, Index(ROWS))) : 0;

    Sums sums;
    Factors factors[ROWS];
    [[unroll]] for (int row = 0; row < ROWS; ++row) {
        sums.of_row[row] = ZERO;
        factors[row] = Factors(ZERO, ZERO);
        if (row < rows) {
            factors[row] = row_factors(matrix, first_row + row);
        }
    }
    Index end = rows > 0 ? p.size : 0;
    for (Index first = FIRST_COLUMN + lane; first < end; first += TURNS * Index(lanes)) {
        // Every load precedes the stores, so that their latencies overlap. Loads past an edge
        // repeat one of this lane's own.
        Index corner = MATRIX_AT(matrix) + first_row * p.size;
        T elements[TURNS][ROWS];
        T h[TURNS];
        Factors across[TURNS];
        [[unroll]] for (int turn = 0; turn < TURNS; ++turn) {
            Index column = first + turn * Index(lanes);
            column = column < end ? column : first;
            h[turn] = T_load(p.reflectors, reflector_at(matrix, p.step) + column);
            across[turn] = column_factors(matrix, column);
            [[unroll]] for (int row = 0; row < ROWS; ++row) {
                Index at = corner + min(row, rows - 1) * p.size + column;
                elements[turn][row] = T_load(p.matrices, at);
            }
        }
        [[unroll]] for (int turn = 0; turn < TURNS; ++turn) {
            Index column = first + turn * Index(lanes);
            [[unroll]] for (int row = 0; row < ROWS; ++row) {
                if (row < rows && column < end) {
                    T element = updated(elements[turn][row], factors[row], across[turn]);
                    T_store(p.matrices, corner + row * p.size + column, element);
                    sums.of_row[row] = add_product(sums.of_row[row], element, h[turn]);
                }
            }
        }
    }
    sums = team_sums(sums, lanes);
    [[unroll]] for (int row = 0; row < ROWS; ++row) {
        if (lane == 0 && row < rows) {
            T y = multiply(T_load(p.taus, matrix * p.steps + p.step), sums.of_row[row]);
            T_store(p.products, product_at(matrix, NEW_PRODUCT) + first_row + row, y);
        }
    }
}
