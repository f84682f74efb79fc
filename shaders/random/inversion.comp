// Samples that are the FORMULA of one uniform `u`. With REJECTS, a zero is passed over.

#include "random/attempt.glsl"
#include "random/nearest_log.glsl"

Attempt attempt(Index at) {
    T u = uniform_at(at);
    return Attempt(1, u > 0.0, false, T[1](T(FORMULA)));
}

#include "random/passes.glsl"
