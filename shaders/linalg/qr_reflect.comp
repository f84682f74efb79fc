// Applies the reflectors of one panel, or their adjoints, to a matrix C with contiguous rows:
// C -= V Y, where Y follows from V* C by substitution with the couplings of qr_panel.comp.
//
// A workgroup takes WIDTH columns of C. It either takes all their rows and forms V* C itself, or is
// given V* C and takes a part of the rows.

#include "linalg/scalar.glsl"

parameters {
    InOut c;
    Input vectors;
    Input couplings;
    Input products;  // matrices by WIDTH by columns, or null
    Index matrices;
    Index matrix_stride;
    Index row_stride;
    Index rows;
    Index columns;
    Divisor strips;
    Divisor parts;
    int part_rows;
    int width;
    int adjoint;
};

const int GROUPS = WORKGROUP_SIZE / WIDTH;
// So many rows of C are in flight at once.
const int BURST = T_BYTES == 4 ? 4 : 2;

shared T group_sums[GROUPS][WIDTH];
shared T couplings[WIDTH][WIDTH];
shared T weights[WIDTH][WIDTH];  // by reflector and column: first V* C, then Y

int lane;
int group;
int rows;
uint64_t own_column;
uint64_t vectors;

// Reads the invocation's next rows of C. Those past the end are zero.
T[BURST] load_burst(int first) {
    T values[BURST];
    [[unroll]] for (int at = 0; at < BURST; ++at) {
        int row = first + at * GROUPS;
        T value = T_load(own_column, min(row, rows - 1) * p.row_stride);
        values[at] = row < rows ? value : ZERO;
    }
    return values;
}

T[4] load_vectors(int row, int first) {
    return T_load_quad(vectors, Index(min(row, rows - 1) * WIDTH + first));
}

void form_products() {
    T sums[WIDTH];
    [[unroll]] for (int turn = 0; turn < WIDTH; ++turn) {
        sums[turn] = ZERO;
    }
    for (int first = group; first < rows; first += BURST * GROUPS) {
        T values[BURST] = load_burst(first);
        [[unroll]] for (int at = 0; at < BURST; ++at) {
            [[unroll]] for (int turn = 0; turn < WIDTH; turn += 4) {
                T quad[4] = load_vectors(first + at * GROUPS, turn);
                [[unroll]] for (int i = 0; i < 4; ++i) {
                    sums[turn + i] = add_product(sums[turn + i], conjugate(quad[i]), values[at]);
                }
            }
        }
    }
    for (int turn = 0; turn < WIDTH; ++turn) {
        group_sums[group][lane] = sums[0];
        // Shifting keeps every index constant, and so the sums in registers.
        [[unroll]] for (int at = 1; at < WIDTH; ++at) {
            sums[at - 1] = sums[at];
        }
        barrier();
        if (group == 0) {
            T totals[4] = T[4](ZERO, ZERO, ZERO, ZERO);
            [[unroll]] for (int other = 0; other < GROUPS; ++other) {
                totals[other & 3] += group_sums[other][lane];
            }
            weights[turn][lane] = (totals[0] + totals[1]) + (totals[2] + totals[3]);
        }
        barrier();
    }
}

// The adjoints act first to last, and the reflectors themselves last to first.
void substitute() {
    bool adjoint = p.adjoint != 0;
    for (int count = 0; count < p.width; ++count) {
        int turn = adjoint ? count : p.width - 1 - count;
        T sum = weights[turn][lane];
        for (int other = adjoint ? 0 : turn + 1; other < (adjoint ? turn : p.width); ++other) {
            T coupling = adjoint ? couplings[turn][other] : conjugate(couplings[other][turn]);
            sum = subtract_product(sum, coupling, weights[other][lane]);
        }
        T tau = couplings[turn][turn];
        weights[turn][lane] = multiply(adjoint ? conjugate(tau) : tau, sum);
    }
}

void subtract_from_rows() {
    T own_weights[WIDTH];
    [[unroll]] for (int turn = 0; turn < WIDTH; ++turn) {
        own_weights[turn] = weights[turn][lane];
    }
    for (int first = group; first < rows; first += BURST * GROUPS) {
        T values[BURST] = load_burst(first);
        [[unroll]] for (int at = 0; at < BURST; ++at) {
            T loss = ZERO;
            [[unroll]] for (int turn = 0; turn < WIDTH; turn += 4) {
                T quad[4] = load_vectors(first + at * GROUPS, turn);
                [[unroll]] for (int i = 0; i < 4; ++i) {
                    loss = add_product(loss, quad[i], own_weights[turn + i]);
                }
            }
            values[at] -= loss;
        }
        [[unroll]] for (int at = 0; at < BURST; ++at) {
            if (first + at * GROUPS < rows) {
                T_store(own_column, (first + at * GROUPS) * p.row_stride, values[at]);
            }
        }
    }
}

void main() {
    lane = int(gl_LocalInvocationID.x) % WIDTH;
    group = int(gl_LocalInvocationID.x) / WIDTH;
    Index matrix = workgroup_index();
    Index column = split_off(matrix, p.strips) * WIDTH + lane;
    Index first_row = split_off(matrix, p.parts) * p.part_rows;
    if (matrix >= p.matrices) {
        return;
    }
    // A lane past the last column has no rows, but keeps to the barriers.
    bool in_matrix = column < p.columns;
    rows = in_matrix ? int(min(p.rows - first_row, Index(p.part_rows))) : 0;
    own_column =
        address_of(p.c, matrix * p.matrix_stride + first_row * p.row_stride + column, T_BYTES);
    vectors = address_of(p.vectors, (matrix * p.rows + first_row) * WIDTH, T_BYTES);

    for (int turn = group; turn < p.width; turn += GROUPS) {
        couplings[turn][lane] = T_load(p.couplings, (matrix * WIDTH + turn) * WIDTH + lane);
    }
    if (p.products == 0) {
        form_products();
    } else {
        for (int turn = group; turn < WIDTH; turn += GROUPS) {
            Index at = (matrix * WIDTH + turn) * p.columns + min(column, p.columns - 1);
            weights[turn][lane] = T_load(p.products, at);
        }
        barrier();
    }
    if (group == 0) {
        substitute();
    }
    barrier();
    subtract_from_rows();
}
