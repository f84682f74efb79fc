// The work of a solver's stage on vectors; see grilly/_ops/krylov/stages.py. A workgroup takes a
// part of each, and leaves its share of each inner product. A stopped solver is left as it is.

#include "linalg/scalar.glsl"

parameters {
    Input state;
    Input read[READS];
    InOut written[WRITE_FIELDS];
    Output partials;
    Index extent;
    Index part_length;
    Index parts;
};

#if SUMS
#include "krylov/sums.glsl"
#endif

void main() {
    if (real_part(T_load(p.state, 0)) != 0) {
        return;
    }
    BEFORE_SUMS
#if SUMS
    T sums[SUMS];
    clear(sums);
#endif
    Index begin = workgroup_index() * p.part_length;
    Index end = begin + min(p.part_length, p.extent - begin);
    Index step = IN_FLIGHT * WORKGROUP_SIZE;
    for (Index first = begin + Index(gl_LocalInvocationID.x); first < end; first += step) {
        T loaded[IN_FLIGHT][READS];
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            Index at = first + turn * WORKGROUP_SIZE;
            [[unroll]] for (int vector = 0; vector < READS; ++vector) {
                loaded[turn][vector] = T_load(p.read[vector], at < end ? at : first);
            }
        }
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            Index at = first + turn * WORKGROUP_SIZE;
            if (at < end) {
                FOR_EACH_ELEMENT
            }
        }
    }
#if SUMS
    store_partials(p.partials, 0, p.parts, workgroup_index(), sums);
#endif
}
