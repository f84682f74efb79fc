// Householder reflectors H = I - tau v v*, with LAPACK's signs.
//
// Each column must have been scaled so that its largest part is near 2^COLUMN_EXPONENT. Its squares
// can then be summed as they are, and a tail that is too small to square can be dropped.

#include "linalg/scalar.glsl"

struct Reflector {
    T tau;
    T scale;     // v is one, followed by the tail times this
    T diagonal;  // what H* leaves of the column
};

// For a column of `head` followed by a tail with this sum of squares.
Reflector make_reflector(T head, T_REAL tail_squares) {
    bool drops_tail = tail_squares < scale_by(T_REAL(1), -2 * COLUMN_EXPONENT);
    T_REAL norm = drops_tail ? modulus(head) : math_sqrt(squared_modulus(head) + tail_squares);
    bool is_real = imaginary_part(head) == T_REAL(0) || exponent_field(norm) < -2 * COLUMN_EXPONENT;
    if (drops_tail && is_real) {
        return Reflector(ZERO, ZERO, from_real(real_part(head)));
    }
    T_REAL diagonal = -with_sign_of(norm, real_part(head));
    T gap = head - from_real(diagonal);
    return Reflector(divide_by_real(gap, -diagonal), drops_tail ? ZERO : divide(ONE, gap),
                     from_real(diagonal));
}
