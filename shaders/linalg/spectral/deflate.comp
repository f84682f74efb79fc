// Sorts and deflates a merge; see merge.glsl. A workgroup serves one merge. Deflation is
// sequential, so one invocation does it, on pieces that the others stage in shared memory.

parameters {
    Input values;  // of the halves, each ascending
    Input vectors;  // of the halves: `rows` rows, among them the first and the last
    Input off_diagonal;
    InOut reals;
    InOut integers;
    Index merges;
    Index rows;
    Index stride;  // between the off-diagonals, which are zero from the last row on
    Divisor size;
    Divisor merges_per_matrix;
};

#include "linalg/spectral/merge.glsl"
#include "linalg/spectral/team.glsl"

layout(buffer_reference, std430, buffer_reference_align = T_BYTES) coherent buffer Exchanged {
    T value;
};

DEFINE_TEAM_FOLD(team_maximum, T, max(x, y))

shared T staged_d[WORKGROUP_SIZE];
shared T staged_z[WORKGROUP_SIZE];

Exchanged exchanged(int row, int at) {
    return Exchanged(address_of(p.reals, (merge * REAL_ROWS + row) * p.size.value + at, T_BYTES));
}

// How many values of one half precede `value`, which is from the other. Ties favour the first.
int count_preceding(int side, int half_size, T value) {
    int low = 0;
    int high = half_size;
    while (low < high) {
        int middle = (low + high) >> 1;
        T theirs = T_load(p.values, (2 * merge + side) * half_size + middle);
        if (theirs < value || (side == 0 && theirs == value)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Returns the largest magnitude in D that takes part in the merge.
T sort_halves(int size, T coupling) {
    int half_size = size >> 1;
    T largest = T(0);
    for (int row = int(gl_LocalInvocationID.x); row < size; row += WORKGROUP_SIZE) {
        int side = int(row >= half_size);
        int column = row - side * half_size;
        T d = T_load(p.values, merge * size + row);
        // The last row of the first half is followed by the first row of the second.
        T z = T_load(p.vectors, ((2 * merge + 1) * p.rows - 1 + side) * half_size + column);
        z *= math_sqrt(T(0.5)) * (side == 1 && coupling < 0.0 ? T(-1) : T(1));
        int position = column + count_preceding(1 - side, half_size, d);
        exchanged(SORTED_D, position).value = d;
        exchanged(SORTED_Z, position).value = z;
        set_integer(SOURCE_ROW, position, row);
        largest = z == 0.0 ? largest : max(largest, abs(d));
    }
    memoryBarrierBuffer();
    return team_maximum(largest, WORKGROUP_SIZE);
}

// The candidate is the latest element that has not deflated. The next one may yet absorb it.
T candidate_d = T(0);
T candidate_z = T(0);
int poles = 0;
int deflated = 0;

int keep_candidate() {
    if (candidate_z == 0.0) {
        return -1;
    }
    set_real(POLE, poles, candidate_d);
    set_real(WEIGHT, poles, candidate_z);
    return poles++;
}

int deflate(T eigenvalue) {
    int slot = int(p.size.value) - ++deflated;
    set_real(ORIGIN, slot, eigenvalue);
    set_real(OFFSET, slot, T(0));
    return slot;
}

// Every position is recorded as a rotation of the candidate's axis c and its own axis e. It fills
// a slot with cosine c - sine e, and makes sine c + cosine e the candidate.
void visit(int position, T d, T z, T rho, T tolerance) {
    T gap = d - candidate_d;
    T squares = fma(z, z, candidate_z * candidate_z);
    T cosine = T(1);
    T sine = T(0);
    int slot;
    if (rho * abs(z) <= tolerance) {
        cosine = T(0);
        sine = T(1);
        slot = deflate(d);
    } else if (candidate_z != 0.0 && gap * abs(z * candidate_z) <= tolerance * squares) {
        T norm = math_sqrt(squares);
        cosine = math_divide(z, norm);
        sine = math_divide(candidate_z, norm);
        T shift = sine * sine * gap;
        slot = deflate(candidate_d + shift);
        candidate_d = max(d - shift, candidate_d);
        candidate_z = norm;
    } else {
        slot = keep_candidate();
        candidate_d = d;
        candidate_z = z;
    }
    set_real(COSINE, position, cosine);
    set_real(SINE, position, sine);
    set_integer(FILLED_SLOT, position, slot);
}

void main() {
    merge = workgroup_index();
    if (merge >= p.merges) {
        return;
    }
    int own = int(gl_LocalInvocationID.x);
    int size = int(p.size.value);
    Index matrix = merge;
    Index seam = split_off(matrix, p.merges_per_matrix) * size + (size >> 1) - 1;
    T coupling = seam < p.stride ? T_load(p.off_diagonal, matrix * p.stride + seam) : T(0);
    T rho = 2.0 * abs(coupling);
    // The floor keeps the secular equation's terms in range.
    T tolerance = EPSILON * max(max(sort_halves(size, coupling), rho), T(1.0 / 128.0));

    for (int first = 0; first < size; first += WORKGROUP_SIZE) {
        if (first + own < size) {
            staged_d[own] = exchanged(SORTED_D, first + own).value;
            staged_z[own] = exchanged(SORTED_Z, first + own).value;
        }
        barrier();
        for (int at = 0; own == 0 && at < min(size - first, WORKGROUP_SIZE); ++at) {
            visit(first + at, staged_d[at], staged_z[at], rho, tolerance);
        }
        barrier();
    }
    if (own == 0) {
        keep_candidate();
        set_integer(POLE_COUNT, 0, poles);
        set_real(RHO, 0, rho);
    }
}
