// What the special functions share. Each file here is written once: sources.py repeats what
// follows `#pragma both_precisions` for float and for double.

#include "math/exp.glsl"
#include "math/log.glsl"
#include "math/round.glsl"

#define HALF_ULP(Real) POWER_OF_TWO(Real, -1 - FRACTION_BITS(Real))
#define SMALLEST_NORMAL(Real) real_from_bits(SMALLEST_NORMAL_BITS(Real))
#define PI_OF(Real) (2.0 * HALF_PI(Real).x)

#pragma both_precisions

// a / b for any operands, to about half an ulp. It is a fraction of the size of math_divide,
// which matters in functions that divide dozens of times.
Real ratio(Real a, Real b) {
#if !HAS_FLOAT64
    if (BY_PRECISION(Real, false, true)) {
        return a / b;
    }
#endif
    int limit = EXPONENT_BIAS(Real) - 1;
    Real scale = POWER_OF_TWO(Real, -clamp(exponent_field(b), -limit, limit));
    Real divisor = b * scale;
    Real rough = a * Real(1 / float(divisor));
    Real refined = moderate_quotient(a, divisor);
    return (is_finite_real(refined) ? with_sign_of(refined, rough) : rough) * scale;
}

// 1 / sqrt(x), for any x.
Real reciprocal_root(Real x) {
    int exponent;
    Real significand = split_exponent(x, exponent);
    significand = (exponent & 1) != 0 ? 2.0 * significand : significand;
    Real estimate = inverse_root_estimate(significand);
    Pair root = exact_product(significand, estimate);
    Real error = product_residual(1.0, root.x, estimate) - root.y * estimate;
    Real result = multiply_add(0.5 * estimate, error, estimate);
    result *= POWER_OF_TWO(Real, -(exponent >> 1));
    result = real_to_bits(x) == INFINITY_BITS(Real) ? 0.0 : result;
    result = real_to_bits(x) > INFINITY_BITS(Real) ? REAL_NAN(Real) : result;
    return magnitude_bits(x) == 0u ? with_sign_of(REAL_INFINITY(Real), x) : result;
}

// factor * e^exponent, which overflows or underflows only if the product does.
Real times_exp(Real factor, Pair exponent) {
    int k;
    Real scaled = scaled_exp(exponent, k).x;
    return scale_by(factor * scaled, k);
}

Real times_exp(Real factor, Real exponent) { return times_exp(factor, Pair(exponent, 0.0)); }

// log(x) with about 11 extra bits, for a finite positive x.
Pair precise_log(Real x) {
    Real e;
    Real f = reduce_for_log(x, e);
    return extended_log(Pair(f, 0.0), e);
}

bool is_normal_real(Real x) { return abs(x) >= SMALLEST_NORMAL(Real) && is_finite_real(x); }

// log(a / b) for positive a and b, even where the quotient is out of range.
Real log_of_ratio(Real a, Real b) {
    Real quotient = ratio(a, b);
    [[dont_flatten]] if (!is_normal_real(quotient)) { return math_log(a) - math_log(b); }
    return math_log(quotient);
}

bool is_whole(Real x) { return math_round(x) == x; }

// (-1)^n, for a whole n.
Real alternating_sign(Real n) { return is_whole(0.5 * n) ? 1.0 : -1.0; }
