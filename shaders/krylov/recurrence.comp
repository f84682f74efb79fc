// The work of a solver's stage on scalars. One workgroup finishes the inner products of
// krylov/sweep.comp, updates the state, and reports the code with which the solver has stopped.

#include "krylov/sums.glsl"
#include "linalg/scalar.glsl"

parameters {
    InOut state;
    Input partials;
    Output code;
    Mirror mirror;
    Index parts;
};

void main() {
    T sums[SUMS];
    add_partials(p.partials, 0, p.parts, sums);
    if (gl_LocalInvocationID.x != 0) {
        return;
    }
    if (real_part(T_load(p.state, 0)) == 0) {
        BEFORE_SUMS
        AFTER_SUMS
    }
    uint code = uint(int(real_part(T_load(p.state, 0))));
    if (p.code != 0) {
        store_bits4(p.code, code);
    }
    if (p.mirror != 0) {
        store_bits4(p.mirror, code);
    }
}
