// The two sequences of Bluestein's algorithm, an element of each to an invocation.
//
// With c(t) = exp(-i pi t^2 / points), `chirp[t]` is the conjugate of c(t) for t < points, and
// `response[-t]` is c(t) for t < 2 points - 1 and zero for the rest of its `padded` elements.
// The unit is 1 / (2 points).

#include "fft/roots.glsl"

parameters {
    Output chirp;
    Output response;
    uint64_t unit;
    uint unit_rest;
    Index points;
    Index padded;
};

void main() {
    Index t = invocation_index();
    if (t >= p.padded) {
        return;
    }
    // c has the period 2 points and is even, which keeps the square small.
    uint64_t folded = uint64_t(abs(t <= p.points ? t : 2 * p.points - t));
    T value = root_of_unity(folded * folded % uint64_t(2 * p.points), p.unit, p.unit_rest);
    if (t < p.points) {
        T_store(p.chirp, t, conjugate(value));
    }
    T_store(p.response, t == 0 ? 0 : p.padded - t, t < 2 * p.points - 1 ? value : T(0));
}
