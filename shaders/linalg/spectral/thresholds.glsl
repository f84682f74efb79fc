// What counts as small in a matrix that is scaled so that its largest element is near one.

#include "linalg/scalar.glsl"

#if T_BYTES == (T_IS_COMPLEX + 1) * 4
#define EPSILON POWER_OF_TWO(float, -23)
// Far below a rounding error of the matrix, yet its square times EPSILON does not underflow.
#define NEGLIGIBLE POWER_OF_TWO(float, -40)
#define NOT_A_NUMBER REAL_NAN(float)
#define NON_FINITE_EXPONENT 128
#else
#define EPSILON POWER_OF_TWO(double, -52)
#define NEGLIGIBLE POWER_OF_TWO(double, -100)
#define NOT_A_NUMBER REAL_NAN(double)
#define NON_FINITE_EXPONENT 1024
#endif
