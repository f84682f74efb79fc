// Pairs of normal samples by Marsaglia's polar method. A unit is the two uniforms of one point.

#include "math/divide.glsl"
#include "math/sqrt.glsl"
#include "random/attempt.glsl"
#include "random/nearest_log.glsl"

// A compiler may have fused one of NumPy's products with the sum.
#define MARGIN 1e-15lf

Attempt attempt(Index at) {
    dvec2 point = 2.0lf * dvec2(uniform_at(2 * at), uniform_at(2 * at + 1)) - 1.0lf;
    double square = point.x * point.x + point.y * point.y;
    double scale = math_sqrt(math_divide(-2.0lf * nearest_log(square), square));
    return Attempt(1, square < 1.0lf && square > 0.0lf, abs(square - 1.0lf) < MARGIN,
                   double[2](scale * point.y, scale * point.x));
}

#include "random/passes.glsl"
