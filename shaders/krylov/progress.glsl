// What the passes over one new vector of a basis hand on; see grilly/_ops/krylov/basis.py.

#define SETTLED_AFTER 0  // the pass that finished the vector, or zero
#define SCALE 1          // of what the present pass leaves
#define COEFFICIENTS 2

bool was_settled_before(uint64_t progress, int pass) {
    T_REAL after = real_part(T_load(progress, SETTLED_AFTER));
    return pass > 0 && after != 0 && after < T_REAL(pass);
}
