// The series s + s^3/3 + s^5/5 + ... of atanh, and with alternating signs of atan,
// which the logarithm and the arctangent share.
//
// The polynomials are Remez fits for the relative error of the whole sum on
// -0.027 <= z <= 0.0295, refitted after rounding each coefficient: 2^-38.1 in float
// and 2^-67.4 in double. Powers need that many bits beyond the working precision.

#include "math/constants.glsl"
#include "math/pair.glsl"

// 1/5 + z/7 + z^2/9 + ...
float odd_series_from_fifth(float z) {
    float sum = multiply_add(z, 0.0911608562, 0.111182339);
    sum = multiply_add(sum, z, 0.142857119);
    return multiply_add(sum, z, 0.199999988);
}

double odd_series_from_fifth(double z) {
    double sum = 0.048255729431013805lf;
    sum = multiply_add(sum, z, 0.0527208456542807lf);
    sum = multiply_add(sum, z, 0.058822419789373824lf);
    sum = multiply_add(sum, z, 0.06666660532671544lf);
    sum = multiply_add(sum, z, 0.07692307758783809lf);
    sum = multiply_add(sum, z, 0.09090909092534773lf);
    sum = multiply_add(sum, z, 0.11111111111096435lf);
    sum = multiply_add(sum, z, 0.14285714285714146lf);
    sum = multiply_add(sum, z, 0.2lf);
    return sum;
}

#define DEFINE_ODD_SERIES(Real, Pair)                                                              \
    /* z/3 + z^2/5 + ...: atanh(s)/s - 1 for z = s^2, and atan(s)/s - 1 for z = -s^2. */           \
    Real odd_series_excess(Real z) {                                                               \
        return z * multiply_add(z, odd_series_from_fifth(z), ONE_THIRD(Real).x);                   \
    }                                                                                              \
                                                                                                   \
    /* atanh(s) for a `square_sign` of 1 and atan(s) for -1, with about 11 extra bits. */          \
    Pair extended_odd_series(Pair s, Real square_sign) {                                           \
        Pair z = pair_multiply(s, s) * square_sign;                                                \
        Real beyond_third =                                                                        \
            multiply_add(pair_value(z), odd_series_from_fifth(z.x), ONE_THIRD(Real).y);            \
        Pair excess =                                                                              \
            pair_multiply(pair_multiply(s, z), ordered_sum(ONE_THIRD(Real).x, beyond_third));      \
        Pair head = ordered_sum(s.x, excess.x);                                                    \
        return ordered_sum(head.x, head.y + (s.y + excess.y));                                     \
    }
FOR_BOTH_PRECISIONS(DEFINE_ODD_SERIES)
