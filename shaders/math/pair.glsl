// Arithmetic in about twice the working precision. A Pair stands for the sum
// x + y, in which y is at most about an ulp of x. Operands must be finite, and
// divisors and radicands moderate in the sense of estimate.glsl.

#include "math/estimate.glsl"

#define DEFINE_PAIRS(Real, Pair)                                                                   \
    /* a + b without error (Knuth). */                                                             \
    Pair exact_sum(Real a, Real b) {                                                               \
        Real sum = a + b;                                                                          \
        Real b_share = sum - a;                                                                    \
        return Pair(sum, (a - (sum - b_share)) + (b - b_share));                                   \
    }                                                                                              \
                                                                                                   \
    /* The same in fewer steps, where `larger` is zero or at least as large as `smaller`. */       \
    Pair ordered_sum(Real larger, Real smaller) {                                                  \
        Real sum = larger + smaller;                                                               \
        return Pair(sum, smaller - (sum - larger));                                                \
    }                                                                                              \
                                                                                                   \
    Pair exact_product(Real a, Real b) {                                                           \
        Real product = a * b;                                                                      \
        return Pair(product, product_error(a, b, product));                                        \
    }                                                                                              \
                                                                                                   \
    Real pair_value(Pair a) { return a.x + a.y; }                                                  \
                                                                                                   \
    Pair pair_add(Pair a, Real b) {                                                                \
        Pair sum = exact_sum(a.x, b);                                                              \
        return ordered_sum(sum.x, sum.y + a.y);                                                    \
    }                                                                                              \
                                                                                                   \
    Pair pair_add(Pair a, Pair b) {                                                                \
        Pair sum = exact_sum(a.x, b.x);                                                            \
        return ordered_sum(sum.x, sum.y + (a.y + b.y));                                            \
    }                                                                                              \
                                                                                                   \
    Pair pair_multiply(Pair a, Real b) {                                                           \
        Pair product = exact_product(a.x, b);                                                      \
        return Pair(product.x, multiply_add(a.y, b, product.y));                                   \
    }                                                                                              \
                                                                                                   \
    Pair pair_multiply(Pair a, Pair b) {                                                           \
        Pair product = pair_multiply(a, b.x);                                                      \
        return Pair(product.x, multiply_add(a.x, b.y, product.y));                                 \
    }                                                                                              \
                                                                                                   \
    /* a * b + c * d */                                                                            \
    Pair pair_dot(Real a, Real b, Real c, Real d) {                                                \
        return pair_add(exact_product(a, b), exact_product(c, d));                                 \
    }                                                                                              \
                                                                                                   \
    Pair pair_divide(Pair a, Pair b) {                                                             \
        Real reciprocal = reciprocal_estimate(b.x);                                                \
        Real quotient = a.x * reciprocal;                                                          \
        Real residual = product_residual(a.x, quotient, b.x) + multiply_add(-quotient, b.y, a.y);  \
        Real head = multiply_add(residual, reciprocal, quotient);                                  \
        return Pair(head, multiply_add(residual, reciprocal, quotient - head));                    \
    }                                                                                              \
                                                                                                   \
    /* Zero is allowed. */                                                                         \
    Pair pair_root(Pair a) {                                                                       \
        Real inverse_root = a.x == 0.0 ? Real(0.0) : inverse_root_estimate(a.x);                   \
        Real root = a.x * inverse_root;                                                            \
        return ordered_sum(root,                                                                   \
                           (product_residual(a.x, root, root) + a.y) * (0.5 * inverse_root));      \
    }
FOR_BOTH_PRECISIONS(DEFINE_PAIRS)
