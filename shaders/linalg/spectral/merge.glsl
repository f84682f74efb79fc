// The state of one level of Cuppen's divide and conquer. Each merge joins two solved halves, which
// leaves the eigenproblem of D + rho z z', of `size` rows, with D diagonal and z a unit vector.
//
// Deflation rotates as many elements of z as it can to zero. The rest, with their elements of D,
// the poles, fill the first slots in ascending order; deflated eigenvalues fill the other slots.
//
// Include this after parameters that have `reals`, `integers` and the Divisor `size`.

#include "linalg/spectral/thresholds.glsl"

// Rows of `reals`. By position in the sorted D:
#define SORTED_D 0
#define SORTED_Z 1
#define COSINE 2
#define SINE 3
// By slot:
#define POLE 4
#define WEIGHT 5  // z
#define ORIGIN 6  // the pole nearest to the eigenvalue
#define OFFSET 7  // from there to the eigenvalue
#define EXACT_WEIGHT 8  // the z for which the computed eigenvalues are exact
#define SCALE 9  // normalises the eigenvector
#define RHO 10  // one element
#define REAL_ROWS 11

// Rows of `integers`.
#define SOURCE_ROW 0  // by position
#define FILLED_SLOT 1  // by position: the slot that its rotation completes, or -1
#define SLOT_OF_RANK 2
#define POLE_COUNT 3  // one element
#define INTEGER_ROWS 4

// The merge that this invocation serves.
Index merge;

T get_real(int row, Index at) {
    return T_load(p.reals, (merge * REAL_ROWS + row) * p.size.value + at);
}

void set_real(int row, Index at, T value) {
    T_store(p.reals, (merge * REAL_ROWS + row) * p.size.value + at, value);
}

uint64_t integer_address(int row, Index at) {
    return address_of(p.integers, (merge * INTEGER_ROWS + row) * p.size.value + at, 4);
}

int get_integer(int row, Index at) { return int(load_bits4(integer_address(row, at))); }

void set_integer(int row, Index at, int value) {
    store_bits4(integer_address(row, at), uint(value));
}
