// Eigenvalues and eigenvectors of small Hermitian matrices, by two-sided Jacobi rotations. Reads
// the lower triangles, with any strides. A workgroup solves TEAMS matrices; see jacobi.glsl.

parameters {
    Input a;
    Output values;
    Output vectors;  // or none
    Index batch;
    Index batch_stride;
    Index row_stride;
    Index column_stride;
    int size;
};

#include "linalg/spectral/jacobi.glsl"

bool play_round(int turn) {
    int left;
    int right;
    bool rotates = find_pair(turn, p.size, left, right);
    T_REAL first = 0.0;
    T_REAL second = 0.0;
    Rotation rotation = Rotation(ZERO, T_REAL(0), T_REAL(0));
    if (rotates) {
        first = real_part(A(left, left));
        second = real_part(A(right, right));
        // Rounding leaves the two triangles slightly different.
        T coupling = (A(left, right) + conjugate(A(right, left))) * 0.5;
        T_REAL enough = 0.0625 * EPSILON * EPSILON * abs(first * second);
        rotates = squared_modulus(coupling) > max(enough, NEGLIGIBLE * NEGLIGIBLE);
        if (rotates) {
            rotation = make_rotation(first, second, coupling);
            for (int row = 0; row < p.size; ++row) {
                ROTATE(A(row, left), A(row, right), rotation.sine, rotation.versine)
                ROTATE(V(row, left), V(row, right), rotation.sine, rotation.versine)
            }
        }
    }
    barrier();
    if (rotates) {
        for (int column = 0; column < p.size; ++column) {
            ROTATE(A(left, column), A(right, column), conjugate(rotation.sine), rotation.versine)
        }
        A(left, left) = from_real(first - rotation.shift);
        A(right, right) = from_real(second + rotation.shift);
        A(left, right) = ZERO;
        A(right, left) = ZERO;
    }
    barrier();
    return rotates;
}

void main() {
    load_matrix(p.size, p.size, true);
    for (int sweep = 0; sweep < MOST_SWEEPS; ++sweep) {
        bool rotated = false;
        for (int turn = 0; turn < count_rounds(p.size); ++turn) {
            rotated = play_round(turn) || rotated;
        }
        if (has_converged(sweep, rotated)) {
            break;
        }
    }
    for (int column = LANE; column < p.size; column += LANES) {
        VALUE(column) = real_part(A(column, column));
    }
    sort_columns(p.size, T_REAL(1));
    if (MATRIX >= p.batch) {
        return;
    }
    store_values(p.values, p.size);
    for (int at = LANE; p.vectors != 0ul && at < p.size * p.size; at += LANES) {
        T x = V(at / p.size, ORDER(at % p.size));
        T_store(p.vectors, MATRIX * p.size * p.size + at, IS_FINITE ? x : T(NOT_A_NUMBER));
    }
}
