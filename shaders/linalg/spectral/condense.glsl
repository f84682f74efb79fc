// The state of a Householder reduction to real tridiagonal (HERMITIAN) or bidiagonal form.
//
// A step turns one row of a square matrix M into a reflector I - tau h h' (reflect.comp), then
// computes y = tau M h from the rows below (update.comp). M lacks two outer products, which both
// kernels subtract as they read it, so that a step passes over M once.
//
// A bidiagonal reduction keeps the adjoint and the matrix, and alternates between them. Reflectors
// from the left and from the right then both read along rows.
//
// Include this after parameters that have `matrices`, `reflectors`, `products`, `size`, `steps`
// and `step`. Reflectors and products start as zeros.

#include "linalg/spectral/thresholds.glsl"

// Two rows of zeros precede the first reflector.
Index reflector_at(Index matrix, Index step) {
    return (matrix * (p.steps + 2) + step + 2) * p.size;
}

Index product_at(Index matrix, Index slot) { return (matrix * 3 + slot) * p.size; }

#if HERMITIAN
#define PIVOT_ROW p.step
#define FIRST_COLUMN (p.step + 1)
#define MATRIX_AT(matrix) ((matrix) * p.size * p.size)
#define NEW_PRODUCT 0
// This slot holds y less its correction along h.
#define OLDER_PRODUCT 1
#define NEWER_PRODUCT 1
#define OLDER_STEP (p.step - 1)
#else
#define PIVOT_ROW (p.step >> 1)
#define FIRST_COLUMN ((p.step + 1) >> 1)
#define MATRIX_AT(matrix) ((2 * (matrix) + (p.step & 1)) * p.size * p.size)
#define NEW_PRODUCT (p.step % 3)
#define OLDER_PRODUCT ((p.step + 1) % 3)
#define NEWER_PRODUCT ((p.step + 2) % 3)
#define OLDER_STEP (p.step - 2)
#endif

// What a row or a column contributes to the two outer products.
struct Factors {
    T older;
    T newer;
};

Factors row_factors(Index matrix, Index row) {
    return Factors(T_load(p.products, product_at(matrix, OLDER_PRODUCT) + row),
                   T_load(p.reflectors, reflector_at(matrix, p.step - 1) + row));
}

Factors column_factors(Index matrix, Index column) {
    return Factors(T_load(p.reflectors, reflector_at(matrix, OLDER_STEP) + column),
                   T_load(p.products, product_at(matrix, NEWER_PRODUCT) + column));
}

// Swapping the operands conjugates the result exactly, which a fused product would not.
T times_conjugate(T x, T y) {
#if T_IS_COMPLEX
    return T(x.x * y.x + x.y * y.y, x.y * y.x - x.x * y.y);
#else
    return x * y;
#endif
}

// An element and its mirror image, in the other triangle or the other copy, round alike.
T updated(T element, Factors row, Factors column) {
    T older = times_conjugate(row.older, column.older);
    T newer = times_conjugate(row.newer, column.newer);
    return HERMITIAN != 0 ? element - (older + newer) : element - older - newer;
}
