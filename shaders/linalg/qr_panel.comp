// Householder QR of up to WIDTH columns with contiguous rows. An invocation keeps OWN_ROWS elements
// of one column in registers.
//
// A turn measures one column's tail against all columns, then reflects them. A workgroup that holds
// a whole panel takes every turn in one launch. A taller panel is split into parts, which meet only
// between launches: each launch reflects by the `measured` sums of all parts, then measures the
// next column. Meanwhile the panel lives in `vectors`.

#include "linalg/qr_reflector.glsl"

parameters {
    InOut panel;      // gets R on and above its diagonal
    InOut vectors;    // matrices by rows by WIDTH: each v as a column
    InOut couplings;  // matrices by WIDTH by WIDTH: row i has v_i* v_j for j < i, then tau_i
    Input measured;   // matrices by measured_parts by WIDTH, or null
    Input measured_heads;  // matrices by WIDTH
    Output sums;           // the same two for the next launch, or null
    Output heads;
    Index matrices;
    Index matrix_stride;
    Index row_stride;
    Index rows;
    Divisor parts;
    int measured_parts;
    int width;
    int first_turn;
};

const int GROUPS = WORKGROUP_SIZE / WIDTH;
// Rows past the panel's end are skipped this many at a time.
const int RUN = 8;

// The padding keeps two groups' runs aligned and in different banks.
shared T tails[GROUPS][OWN_ROWS + 4];
shared T group_sums[GROUPS][WIDTH];
shared T head_row[WIDTH];
shared T weights[WIDTH];

// The invocation's rows are `group` + `at` GROUPS within its part.
T held[OWN_ROWS];
int column;
int group;
int part_rows;

#define FOR_HELD(at)                                                                               \
    [[unroll]] for (int run = 0; run < OWN_ROWS; run += RUN)                                       \
        if (run * GROUPS < part_rows) [[unroll]] for (int at = run; at < run + RUN; ++at)

// Only so many of an invocation's rows can lie in the square at the top.
const int TOP_ROWS = (WIDTH + GROUPS - 1) / GROUPS;

// Shares the tail of column `turn` and, in the top part, its row.
void publish(int turn, bool is_top) {
    if (column == turn) {
        FOR_HELD(at) {
            bool in_tail = at >= TOP_ROWS || !is_top || group + at * GROUPS > turn;
            tails[group][at] = in_tail ? held[at] : ZERO;
        }
    }
    [[unroll]] for (int at = 0; at < TOP_ROWS; ++at) {
        if (is_top && group + at * GROUPS == turn) {
            head_row[column] = held[at];
        }
    }
}

T measure() {
    T sums[2] = T[2](ZERO, ZERO);
    FOR_HELD(at) {
        sums[at & 1] = add_product(sums[at & 1], conjugate(tails[group][at]), held[at]);
    }
    return sums[0] + sums[1];
}

T add_measured(Index matrix) {
    T sum = ZERO;
    for (int part = group; part < p.measured_parts; part += GROUPS) {
        sum += T_load(p.measured, (matrix * p.measured_parts + part) * WIDTH + column);
    }
    return sum;
}

T add_groups(int of_column) {
    T sum = ZERO;
    for (int first = 0; first < GROUPS; first += 8) {
        T eight = ZERO;
        [[unroll]] for (int at = 0; at < 8; ++at) {
            eight += group_sums[first + at][of_column];
        }
        sum += eight;
    }
    return sum;
}

// Finds how much of the tail this invocation's column loses, and stores the finished row.
void weigh(int turn, Index matrix, bool is_top) {
    Reflector reflector = make_reflector(head_row[turn], real_part(add_groups(turn)));
    T head = head_row[column];
    T coupling = add_product(head, conjugate(reflector.scale), add_groups(column));
    T loss = multiply(conjugate(reflector.tau), coupling);
    weights[column] = column == turn ? -reflector.scale : multiply(loss, reflector.scale);
    if (is_top) {
        T_store(p.couplings, (matrix * WIDTH + turn) * WIDTH + column,
                column == turn ? reflector.tau : coupling);
        if (column >= turn && column < p.width) {
            T_store(p.panel, matrix * p.matrix_stride + turn * p.row_stride + column,
                    column == turn ? reflector.diagonal : head - loss);
        }
    }
}

// Column `turn` becomes v. In later columns the rows above the tail are left stale.
void reflect_columns(int turn, bool is_top) {
    T weight = weights[column];
    if (column >= turn) {
        FOR_HELD(at) {
            held[at] = subtract_product(column == turn ? ZERO : held[at], tails[group][at], weight);
        }
    }
    [[unroll]] for (int at = 0; at < TOP_ROWS; ++at) {
        held[at] = is_top && column == turn && group + at * GROUPS == turn ? ONE : held[at];
    }
}

void main() {
    Index matrix = workgroup_index();
    Index part = split_off(matrix, p.parts);
    if (matrix >= p.matrices) {
        return;
    }
    column = int(gl_LocalInvocationID.x) % WIDTH;
    group = int(gl_LocalInvocationID.x) / WIDTH;
    Index first_row = part * GROUPS * OWN_ROWS;
    part_rows = int(min(p.rows - first_row, Index(GROUPS * OWN_ROWS)));
    bool is_top = part == 0;
    bool resumes = p.measured != 0;

    uint64_t vectors = address_of(p.vectors, (matrix * p.rows + first_row) * WIDTH, T_BYTES);
    uint64_t source = resumes ? vectors
        : address_of(p.panel, matrix * p.matrix_stride + first_row * p.row_stride, T_BYTES);
    Index source_stride = resumes ? Index(WIDTH) : p.row_stride;
    [[unroll]] for (int at = 0; at < OWN_ROWS; ++at) {
        held[at] = ZERO;
    }
    FOR_HELD(at) {
        int row = group + at * GROUPS;
        Index offset = min(row, part_rows - 1) * source_stride + min(column, p.width - 1);
        T value = T_load(source, offset);
        held[at] = row < part_rows && column < p.width ? value : ZERO;
    }

    for (int turn = p.first_turn; turn < p.width; ++turn) {
        bool is_measured = resumes && turn == p.first_turn;
        publish(turn, is_top);
        if (is_measured && !is_top && group == 0) {
            head_row[column] = T_load(p.measured_heads, matrix * WIDTH + column);
        }
        barrier();
        group_sums[group][column] = is_measured ? add_measured(matrix) : measure();
        barrier();
        if (p.parts.value > 1 && !is_measured) {
            if (group == 0) {
                T_store(p.sums, workgroup_index() * WIDTH + column, add_groups(column));
                if (is_top) {
                    T_store(p.heads, matrix * WIDTH + column, head_row[column]);
                }
            }
            break;
        }
        if (group == 0) {
            weigh(turn, matrix, is_top);
        }
        barrier();
        reflect_columns(turn, is_top);
        barrier();
    }

    FOR_HELD(at) {
        int row = group + at * GROUPS;
        if (row < part_rows) {
            T_store(vectors, row * WIDTH + column, held[at]);
        }
    }
}
