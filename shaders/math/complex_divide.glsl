// Complex division: z conj(w) / |w|^2 on scaled operands. Carrying the sums as pairs
// makes quotients such as z / z and (6 + 3i) / 3 exact.

#include "math/complex_multiply.glsl"
#include "math/hypot.glsl"
#include "math/pair.glsl"

#define DEFINE_COMPLEX_DIVISION(Real, Pair)                                                        \
    /* With a zero divisor or an operand that is not finite, the results are NumPy's. */           \
    Pair special_complex_quotient(Pair z, Pair w) {                                                \
        /* The NaNs are explicit because a promoted real has a constant zero; see times_zero. */   \
        if (isnan(w.x) || isnan(w.y) || (isinf(w.x) && isinf(w.y))) {                              \
            return Pair(REAL_NAN(Real), REAL_NAN(Real));                                           \
        }                                                                                          \
        if (w.x == 0.0 && w.y == 0.0) {                                                            \
            return Pair(z.x == 0.0 ? REAL_NAN(Real) : z.x * REAL_INFINITY(Real),                   \
                        z.y == 0.0 ? REAL_NAN(Real) : z.y * REAL_INFINITY(Real));                  \
        }                                                                                          \
        if (isinf(w.x) || isinf(w.y)) {                                                            \
            /* Smith's formula, in which a finite part over an infinite one is zero. */            \
            bool real_leads = isinf(w.x);                                                          \
            Real reciprocal = with_sign_of(Real(0.0), real_leads ? w.x : w.y);                     \
            Real ratio = (real_leads ? w.y : w.x) * reciprocal;                                    \
            return math_multiply(z, real_leads ? Pair(1.0, -ratio) : Pair(ratio, -1.0)) *          \
                   reciprocal;                                                                     \
        }                                                                                          \
        return math_multiply(z, Pair(w.x, -w.y));                                                  \
    }
FOR_BOTH_PRECISIONS(DEFINE_COMPLEX_DIVISION)

#define COMPLEX_DIVIDE_BODY(Real, Pair)                                                            \
    int z_exponent = larger_exponent(z);                                                           \
    int w_exponent = larger_exponent(w);                                                           \
    [[dont_flatten]] if (max(z_exponent, w_exponent) > EXPONENT_BIAS(Real) ||                      \
                         (w.x == 0.0 && w.y == 0.0)) {                                             \
        return special_complex_quotient(z, w);                                                     \
    }                                                                                              \
    /* The dividend sits high in the range, so that a much smaller part of it survives. */         \
    z_exponent -= EXPONENT_BIAS(Real) - 32;                                                        \
    Pair a = scale_by(z, -z_exponent);                                                             \
    Pair b = without_exponent(w, w_exponent);                                                      \
    Pair norm = pair_dot(b.x, b.x, b.y, b.y);                                                      \
    Pair quotient = Pair(pair_divide(pair_dot(a.x, b.x, a.y, b.y), norm).x,                        \
                         pair_divide(pair_dot(a.y, b.x, -a.x, b.y), norm).x);                      \
    /* Pair arithmetic loses the sign of a zero, which picks the side of a branch cut. */          \
    /* NumPy's signs come from Smith's formula, which divides by the leading part of w. */         \
    Real lead = with_sign_of(Real(1.0), abs(b.x) >= abs(b.y) ? b.x : b.y);                         \
    Pair plain = math_multiply(a, Pair(b.x, -b.y) * lead) * lead;                                  \
    quotient.x = quotient.x == 0.0 ? with_sign_of(Real(0.0), plain.x) : quotient.x;                \
    quotient.y = quotient.y == 0.0 ? with_sign_of(Real(0.0), plain.y) : quotient.y;                \
    return scale_by(quotient, z_exponent - w_exponent);

vec2 math_divide(vec2 z, vec2 w) { COMPLEX_DIVIDE_BODY(float, vec2) }
dvec2 math_divide(dvec2 z, dvec2 w) { COMPLEX_DIVIDE_BODY(double, dvec2) }

// conj(z) / |z|^2, with the signs of conj(z) on its zeros too. At zero it is 1 / z.
#define COMPLEX_RECIPROCAL_BODY(Real, Pair)                                                        \
    int exponent = larger_exponent(z);                                                             \
    Pair v = without_exponent(z, exponent);                                                        \
    Pair inverse_norm = pair_divide(Pair(1.0, 0.0), pair_dot(v.x, v.x, v.y, v.y));                 \
    /* The detour through 2^32 keeps the rounding errors of a tiny part from underflowing. */      \
    inverse_norm *= POWER_OF_TWO(Real, 32);                                                        \
    Pair result = Pair(pair_value(pair_multiply(inverse_norm, v.x)),                               \
                       pair_value(pair_multiply(inverse_norm, v.y)));                              \
    result = scale_by(result, -exponent - 32);                                                     \
    bool infinite = (isinf(z.x) && is_finite_real(z.y)) || (isinf(z.y) && is_finite_real(z.x));    \
    result = infinite ? Pair(0.0, 0.0) : result;                                                   \
    result = Pair(with_sign_of(result.x, z.x), with_sign_of(result.y, -z.y));                      \
    return z.x == 0.0 && z.y == 0.0 ? Pair(REAL_INFINITY(Real), REAL_NAN(Real)) : result;

vec2 math_reciprocal(vec2 z) { COMPLEX_RECIPROCAL_BODY(float, vec2) }
dvec2 math_reciprocal(dvec2 z) { COMPLEX_RECIPROCAL_BODY(double, dvec2) }
