// Reciprocals, quotients and roots of moderate numbers, for use inside other
// functions. Divisors and radicands must lie within 2^-125 to 2^125.
//
// Vulkan promises 2.5 ulp for '/' and 2 ulp for inversesqrt in float, and no more
// than that in double. The double estimates therefore start from the float ones
// and take one third-order Newton step.

#include "math/product.glsl"

float reciprocal_estimate(float x) {
    float seed = 1.0 / x;
    // Without a fused fma, the correction to a tiny quotient can underflow, so the
    // estimate has to be good enough alone.
    return FMA_IS_FUSED(float) ? seed : seed + seed * (1.0 - x * seed);
}

float inverse_root_estimate(float x) { return inversesqrt(x); }

#if HAS_FLOAT64
double reciprocal_estimate(double x) {
    double seed = double(1.0 / float(x));
    double error = multiply_add(-x, seed, 1.0lf);
    return multiply_add(seed, multiply_add(error, error, error), seed);
}

double inverse_root_estimate(double x) {
    double seed = double(inversesqrt(float(x)));
    double error = multiply_add(-x * seed, seed, 1.0lf);
    return multiply_add(seed * error, multiply_add(error, 0.375lf, 0.5lf), seed);
}
#else
// Emulated, a correctly rounded quotient or root costs less than one fma.
double reciprocal_estimate(double x) { return 1.0lf / x; }
double inverse_root_estimate(double x) { return inversesqrt(x); }
#endif

// These are within a hair of half an ulp, and exact when the result is representable.
#define DEFINE_REFINED_ESTIMATES(Real, Pair)                                                       \
    Real moderate_quotient(Real a, Real b) {                                                       \
        Real reciprocal = reciprocal_estimate(b);                                                  \
        Real quotient = a * reciprocal;                                                            \
        return multiply_add(product_residual(a, quotient, b), reciprocal, quotient);               \
    }                                                                                              \
                                                                                                   \
    Real moderate_root(Real x) {                                                                   \
        Real inverse_root = inverse_root_estimate(x);                                              \
        Real root = x * inverse_root;                                                              \
        return multiply_add(product_residual(x, root, root), 0.5 * inverse_root, root);            \
    }
#if HAS_FLOAT64
FOR_BOTH_PRECISIONS(DEFINE_REFINED_ESTIMATES)
#else
DEFINE_REFINED_ESTIMATES(float, vec2)
double moderate_quotient(double a, double b) { return a / b; }
double moderate_root(double x) { return sqrt(x); }
#endif
