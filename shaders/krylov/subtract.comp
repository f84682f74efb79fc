// Takes multiples of `rows` rows of a basis from a vector, and scales what is left. An invocation
// takes IN_FLIGHT elements.

#include "linalg/scalar.glsl"
#include "krylov/progress.glsl"

parameters {
    Input basis;
    Input vector;
    Input progress;
    InOut result;
    Index rows;
    Index extent;
    int pass;
};

void main() {
    Index first = workgroup_index() * IN_FLIGHT * WORKGROUP_SIZE + Index(gl_LocalInvocationID.x);
    if (first >= p.extent || was_settled_before(p.progress, p.pass)) {
        return;
    }
    Index places[IN_FLIGHT];
    T values[IN_FLIGHT];
    [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
        places[turn] = turn * WORKGROUP_SIZE < p.extent - first ? first + turn * WORKGROUP_SIZE : first;
        values[turn] = T_load(p.vector, places[turn]);
    }
    for (Index row = 0; row < p.rows; ++row) {
        T coefficient = T_load(p.progress, COEFFICIENTS + row);
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            T element = T_load(p.basis, row * p.extent + places[turn]);
            values[turn] = subtract_product(values[turn], coefficient, element);
        }
    }
    T_REAL scale = real_part(T_load(p.progress, SCALE));
    [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
        if (turn == 0 || places[turn] != first) {
            T_store(p.result, places[turn], values[turn] * scale);
        }
    }
}
