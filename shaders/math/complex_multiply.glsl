// The complex product by the plain formula, as in NumPy. Leaving it unfused keeps it
// commutative and keeps z * conj(z) real.

#define COMPLEX_MULTIPLY_BODY(Real, Pair) return Pair(z.x * w.x - z.y * w.y, z.x * w.y + z.y * w.x);

vec2 math_multiply(vec2 z, vec2 w) { COMPLEX_MULTIPLY_BODY(float, vec2) }
dvec2 math_multiply(dvec2 z, dvec2 w) { COMPLEX_MULTIPLY_BODY(double, dvec2) }
