// Multiplies each matrix's pivots, an invocation to a matrix. The exponent is kept apart, so the
// product can overflow or underflow only at the end.

#include "linalg/scalar.glsl"
#include "math/log.glsl"

parameters {
    Input pivots;
    Output values;      // the determinants, or their signs if there are logarithms
    Output logarithms;  // of their moduli, or null
    Index matrices;
    Index size;
};

// Scales z to a larger part in [3/4, 3/2), and adds what it took out to `exponent`.
T normalise(T z, inout int exponent) {
    int own;
    T_REAL significand = split_exponent(larger_part(z), own);
    own += significand >= T_REAL(1.5) ? 1 : 0;
    exponent += own;
    return scale_by(z, -own);
}

void main() {
    Index matrix = invocation_index();
    if (matrix >= p.matrices) {
        return;
    }
    T product = ONE;
    int exponent = 0;
    bool singular = false;
    for (Index at = 0; at < p.size; ++at) {
        T pivot = T_load(p.pivots, matrix * p.size + at);
        singular = singular || pivot == ZERO;
        product = normalise(multiply(product, normalise(pivot, exponent)), exponent);
    }
    if (p.logarithms == 0) {
        T_store(p.values, matrix, singular ? ZERO : scale_by(product, exponent));
        return;
    }
    T_REAL size = modulus(product);
    T_REAL logarithm = math_log(size) + T_REAL(exponent) * math_log(T_REAL(2));
#if T_IS_COMPLEX
    T direction = divide_by_real(product, size);
#else
    T direction = isnan(product) ? product : with_sign_of(ONE, product);
#endif
    T_store(p.values, matrix, singular ? ZERO : direction);
    REAL_store(p.logarithms, matrix, singular ? math_log(T_REAL(0)) : logarithm);
}
