// z^w = exp(w log z), with log z carried as pairs.
//
// Angles are counted in quarter turns. Those of the axes and the diagonals are then
// exact, so (-2)^3 and (1 + i)^4 are real, and reducing the phase is a subtraction.
// The logarithm has about 11 extra bits, so the error starts to grow once |w log z|
// passes several hundred.

#include "math/complex_exp.glsl"
#include "math/complex_log.glsl"
#include "math/complex_multiply.glsl"
#include "math/round.glsl"

#define DEFINE_COMPLEX_POWER(Real, Pair)                                                           \
    Pair extended_log_modulus(Pair z) {                                                            \
        int exponent = larger_exponent(z);                                                         \
        Pair v = without_exponent(z, exponent);                                                    \
        Pair larger = exact_product(max(abs(v.x), abs(v.y)), max(abs(v.x), abs(v.y)));             \
        Pair smaller = exact_product(min(abs(v.x), abs(v.y)), min(abs(v.x), abs(v.y)));            \
        int e;                                                                                     \
        reduce_near_one(larger.x + smaller.x, e);                                                  \
        /* Subtracting before adding keeps the digits of a modulus near one. */                    \
        Pair f =                                                                                   \
            pair_add(pair_add(larger, -POWER_OF_TWO(Real, e)), smaller) * POWER_OF_TWO(Real, -e);  \
        return extended_log(f, Real(e + 2 * exponent)) * 0.5;                                      \
    }                                                                                              \
                                                                                                   \
    Pair argument_in_quarter_turns(Pair z) {                                                       \
        Pair point = moderate_point(z);                                                            \
        Real octants;                                                                              \
        Pair offset;                                                                               \
        Pair t = reduce_point(point.y, point.x, octants, offset);                                  \
        Pair rest = pair_add(offset, extended_odd_series(t, Real(-1.0)));                          \
        return pair_add(pair_multiply(rest, TWO_OVER_PI(Real)), 0.5 * octants) *                   \
               with_sign_of(Real(1.0), z.y);                                                       \
    }                                                                                              \
                                                                                                   \
    /* e^growth at an angle of `phase` quarter turns. */                                           \
    Pair from_growth_and_phase(Pair growth, Pair phase) {                                          \
        /* Whole turns leave both parts, since the second part of a huge phase can hold some. */   \
        phase = exact_sum(phase.x - 4.0 * math_round(0.25 * phase.x),                              \
                          phase.y - 4.0 * math_round(0.25 * phase.y));                             \
        int n;                                                                                     \
        Real whole = nearest_multiple(phase.x, Real(1.0), n);                                      \
        Real r = pair_value(pair_multiply(HALF_PI(Real), exact_sum(phase.x - whole, phase.y)));    \
        Pair sine;                                                                                 \
        Pair cosine;                                                                               \
        quadrant_sine_and_cosine(r, n, sine, cosine);                                              \
        int k;                                                                                     \
        Pair modulus = scaled_exp(growth, k);                                                      \
        Pair result =                                                                              \
            Pair(scaled_pair_product(modulus, cosine, k), scaled_pair_product(modulus, sine, k));  \
        return Pair(cosine.x == 0.0 ? Real(0.0) : result.x, sine.x == 0.0 ? Real(0.0) : result.y); \
    }
FOR_BOTH_PRECISIONS(DEFINE_COMPLEX_POWER)

#define COMPLEX_POW_BODY(Real, Pair)                                                               \
    [[dont_flatten]] if (w.y == 0.0 && (w.x == 0.0 || w.x == 1.0 || w.x == 2.0)) {                 \
        return w.x == 0.0 ? Pair(1.0, 0.0) : (w.x == 1.0 ? z : math_multiply(z, z));               \
    }                                                                                              \
    /* As in NumPy, the cube of an infinity is the product written out. */                         \
    [[dont_flatten]] if (w.y == 0.0 && w.x == 3.0 && (isinf(z.x) || isinf(z.y))) {                 \
        return math_multiply(math_multiply(z, z), z);                                              \
    }                                                                                              \
    Pair logarithm = extended_log_modulus(z);                                                      \
    Pair turns = argument_in_quarter_turns(z);                                                     \
    Pair angle = pair_multiply(turns, HALF_PI(Real));                                              \
    Pair growth = pair_add(pair_multiply(logarithm, w.x), pair_multiply(angle, -w.y));             \
    Pair spiral = pair_multiply(pair_multiply(logarithm, TWO_OVER_PI(Real)), w.y);                 \
    Pair phase = pair_add(pair_multiply(turns, w.x), spiral);                                      \
    Pair result = from_growth_and_phase(growth, phase);                                            \
                                                                                                   \
    /* Where w log z is not finite, the special cases of exp apply to the plain product. */        \
    Pair exponent = math_multiply(w, Pair(with_log_special_cases(logarithm.x, z), angle.x));       \
    if (!is_finite_real(exponent.x) || !is_finite_real(exponent.y)) {                              \
        result = Pair(isinf(exponent.x) ? exponent.x : REAL_NAN(Real),                             \
                      exponent.y == 0.0 ? exponent.y : REAL_NAN(Real));                            \
        result = exponent.x < -EXP_SATURATION(Real) ? Pair(0.0, 0.0) : result;                     \
    }                                                                                              \
    /* A power of zero is zero or undefined, as in NumPy. */                                       \
    Real of_zero = w.x > 0.0 ? Real(0.0) : REAL_NAN(Real);                                         \
    return z.x == 0.0 && z.y == 0.0 ? Pair(of_zero, of_zero) : result;

vec2 math_pow(vec2 z, vec2 w) { COMPLEX_POW_BODY(float, vec2) }
dvec2 math_pow(dvec2 z, dvec2 w) { COMPLEX_POW_BODY(double, dvec2) }
