// Lets one piece of code serve float and double.
//
// An algorithm is a macro with two type arguments: Real (float or double) and
// Pair (vec2 or dvec2). DEFINE_* macros make overloaded helpers, and *_BODY
// macros are the bodies of the math_* entry points. The compiler drops uncalled
// functions, so a float kernel holds no double to emulate. A global double
// constant would not be dropped, which is why constants are macros.

#define FOR_BOTH_PRECISIONS(DEFINE) DEFINE(float, vec2) DEFINE(double, dvec2)

#define BY_PRECISION_float(for_float, for_double) for_float
#define BY_PRECISION_double(for_float, for_double) for_double
#define BY_PRECISION(Real, for_float, for_double) BY_PRECISION_##Real(for_float, for_double)

#define UNSIGNED_OF(Real) BY_PRECISION(Real, uint, uint64_t)
#define SIGNED_OF(Real) BY_PRECISION(Real, int, int64_t)
#define FRACTION_BITS(Real) BY_PRECISION(Real, 23, 52)
#define EXPONENT_BIAS(Real) BY_PRECISION(Real, 127, 1023)
#define FMA_IS_FUSED(Real) (BY_PRECISION(Real, HAS_FUSED_FMA32, HAS_FUSED_FMA64) != 0)
