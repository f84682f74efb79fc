// Makes one step's reflector; see condense.glsl. A workgroup serves one matrix.

parameters {
    Input matrices;
    InOut reflectors;
    InOut products;
    InOut taus;
    InOut diagonal;  // if HERMITIAN
    InOut off_diagonal;
    Index batch;
    Index size;
    Index steps;
    Index step;
};

#include "linalg/spectral/condense.glsl"
#include "linalg/spectral/team.glsl"

DEFINE_TEAM_FOLD(team_sum, T_REAL, x + y)

shared T shared_head;

void main() {
    Index matrix = workgroup_index();
    if (matrix >= p.batch) {
        return;
    }
    Index own = Index(gl_LocalInvocationID.x);
    Index reflector = reflector_at(matrix, p.step);
#if HERMITIAN
    // Reflecting both sides subtracts w h' + h w', where w = y - conj(tau) (h' y) h / 2.
    Index previous = reflector_at(matrix, p.step - 1);
    Index product = product_at(matrix, NEW_PRODUCT);
    T tau_before = p.step > 0 ? T_load(p.taus, matrix * p.steps + p.step - 1) : ZERO;
    T overlap = ZERO;
    for (Index column = PIVOT_ROW + own; column < p.size; column += WORKGROUP_SIZE) {
        T h = T_load(p.reflectors, previous + column);
        overlap = add_product(overlap, conjugate(h), T_load(p.products, product + column));
    }
    T_REAL share = real_part(multiply(conjugate(tau_before), overlap));
    T_REAL correction = 0.5 * team_sum(share, WORKGROUP_SIZE);
    T pivot_h = T_load(p.reflectors, previous + PIVOT_ROW);
    Factors row = Factors(T_load(p.products, product + PIVOT_ROW) - pivot_h * correction, pivot_h);
    if (own == 0) {
        T element = T_load(p.matrices, MATRIX_AT(matrix) + PIVOT_ROW * (p.size + 1));
        element = updated(element, row, Factors(row.newer, row.older));
        REAL_store(p.diagonal, matrix * p.steps + p.step, real_part(element));
    }
#else
    Factors row = row_factors(matrix, PIVOT_ROW);
#endif
    if (FIRST_COLUMN == p.size) {
        return;
    }

    T_REAL squares = 0.0;
    for (Index column = FIRST_COLUMN + own; column < p.size; column += WORKGROUP_SIZE) {
        T element = T_load(p.matrices, MATRIX_AT(matrix) + PIVOT_ROW * p.size + column);
#if HERMITIAN
        T h = T_load(p.reflectors, previous + column);
        Factors factors = Factors(h, T_load(p.products, product + column) - h * correction);
        T_store(p.products, product_at(matrix, NEWER_PRODUCT) + column, factors.newer);
#else
        Factors factors = column_factors(matrix, column);
#endif
        T x = conjugate(updated(element, row, factors));
        T_store(p.reflectors, reflector + column, x);
        if (column == FIRST_COLUMN) {
            shared_head = x;
            squares += imaginary_part(x) * imaginary_part(x);
        } else {
            squares += squared_modulus(x);
        }
    }
    squares = team_sum(squares, WORKGROUP_SIZE);

    // The reflector's adjoint takes x to a real multiple, beta, of the first axis.
    T head = shared_head;
    T_REAL beta = real_part(head);
    T tau = ZERO;
    T scale = ZERO;
    if (squares > NEGLIGIBLE * NEGLIGIBLE) {
        beta = -with_sign_of(math_sqrt(fma(beta, beta, squares)), beta);
        tau = divide_by_real(from_real(beta) - head, beta);
        scale = divide(ONE, head - from_real(beta));
    }
    // Each invocation reads back only what it stored itself.
    for (Index column = FIRST_COLUMN + own; column < p.size; column += WORKGROUP_SIZE) {
        T h = multiply(T_load(p.reflectors, reflector + column), scale);
        T_store(p.reflectors, reflector + column, column == FIRST_COLUMN ? ONE : h);
    }
    if (own == 0) {
        T_store(p.taus, matrix * p.steps + p.step, tau);
        REAL_store(p.off_diagonal, matrix * p.steps + p.step, beta);
    }
}
