// One workgroup finishes the inner products of krylov/project.comp, adds them to a column of the
// projected matrix, and decides whether this pass is the last.

#include "linalg/scalar.glsl"
#include "krylov/progress.glsl"
#include "krylov/sums.glsl"

parameters {
    Input partials;
    InOut progress;
    InOut column;
    Index skipped;
    Index rows;
    Index parts;
    int pass;
};

void main() {
    if (was_settled_before(p.progress, p.pass)) {
        return;
    }
    uint own = gl_LocalInvocationID.x;
    for (Index row = Index(own); row < p.skipped; row += WORKGROUP_SIZE) {
        T_store(p.column, row, ZERO);
    }
    T_REAL removed = 0;
    T_REAL whole = 0;
    for (Index first_row = 0; first_row <= p.rows; first_row += SUMS) {
        T sums[SUMS];
        add_partials(p.partials, first_row, p.parts, sums);
        [[unroll]] for (int at = 0; at < SUMS; ++at) {
            Index row = first_row + at;
            if (own == 0 && row < p.rows) {
                T earlier = p.pass > 0 ? T_load(p.column, p.skipped + row) : ZERO;
                T_store(p.column, p.skipped + row, earlier + sums[at]);
                T_store(p.progress, COEFFICIENTS + row, sums[at]);
                removed += squared_modulus(sums[at]);
            }
            whole = row == p.rows ? real_part(sums[at]) : whole;
        }
        barrier();
    }
    if (own == 0) {
        bool is_enough = p.pass > 0 && whole > 2 * removed;
        bool is_last = is_enough || p.pass == LAST_PASS;
        // A NaN or an infinity must not pass for a vector that vanished.
        T_REAL norm = is_enough ? math_sqrt(whole - removed) : (whole + removed) * 0;
        T_REAL scale = is_enough ? math_divide(T_REAL(1), norm) : T_REAL(is_last ? 0 : 1);
        T_store(p.column, p.skipped + p.rows, from_real(norm));
        T_store(p.progress, SCALE, from_real(scale));
        T_store(p.progress, SETTLED_AFTER, from_real(T_REAL(is_last ? p.pass : 0)));
    }
}
