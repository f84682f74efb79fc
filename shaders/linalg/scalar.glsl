// Arithmetic on T, which may be real or complex. Sums, differences and products with a T_REAL
// need no help. T(x) would fill both parts of a complex number, so use from_real(x).

#include "math/divide.glsl"
#include "math/hypot.glsl"
#include "math/sqrt.glsl"

#define ZERO T(0)
#define ONE from_real(T_REAL(1))

#if T_IS_COMPLEX
T from_real(T_REAL x) { return T(x, 0); }
T_REAL real_part(T z) { return z.x; }
T_REAL imaginary_part(T z) { return z.y; }
T conjugate(T z) { return T(z.x, -z.y); }
T multiply(T z, T w) { return T(fma(z.x, w.x, -z.y * w.y), fma(z.x, w.y, z.y * w.x)); }
T add_product(T sum, T z, T w) { return fma(T(z.x), w, fma(T(-z.y, z.y), w.yx, sum)); }
T_REAL modulus(T z) { return math_hypot(z.x, z.y); }
T_REAL squared_modulus(T z) { return fma(z.x, z.x, z.y * z.y); }
// A cheap measure of size that cannot overflow.
T_REAL larger_part(T z) { return max(abs(z.x), abs(z.y)); }
T divide_by_real(T z, T_REAL x) { return T(math_divide(z.x, x), math_divide(z.y, x)); }

// The divisor is scaled to a modulus near one first, so that its square is in range. The
// imaginary part is left unfused, so that z / z is exactly one.
T divide(T z, T w) {
    int exponent = larger_exponent(w);
    T unit = without_exponent(w, exponent);
    T scaled = without_exponent(z, exponent);
    T product =
        T(fma(scaled.x, unit.x, scaled.y * unit.y), scaled.y * unit.x - scaled.x * unit.y);
    return divide_by_real(product, squared_modulus(unit));
}
#else
T from_real(T x) { return x; }
T real_part(T x) { return x; }
T imaginary_part(T x) { return T(0); }
T conjugate(T x) { return x; }
T multiply(T x, T y) { return x * y; }
T add_product(T sum, T x, T y) { return fma(x, y, sum); }
T modulus(T x) { return abs(x); }
T squared_modulus(T x) { return x * x; }
T larger_part(T x) { return abs(x); }
T divide_by_real(T x, T y) { return math_divide(x, y); }
T divide(T x, T y) { return math_divide(x, y); }
#endif

T subtract_product(T sum, T x, T y) { return add_product(sum, -x, y); }

// What LAPACK ranks pivots by. Compared as bits, a NaN ranks highest.
T_REAL pivot_size(T z) { return without_sign(abs(real_part(z)) + abs(imaginary_part(z))); }
