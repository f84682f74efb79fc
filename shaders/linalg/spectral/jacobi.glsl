// What the Jacobi methods for small matrices share. A team of CAPACITY / 2 lanes keeps one matrix
// and the product of its rotations in shared memory. In a round, each lane rotates its own pair
// of columns; the rounds of a sweep visit every pair, as in a tournament.
//
// Include this after parameters that have `a`, `batch` and its three strides.

#include "linalg/spectral/thresholds.glsl"

layout(constant_id = 0) const int CAPACITY = 8;  // rows and columns
layout(constant_id = 1) const int TEAMS = 1;

const int LANES = CAPACITY / 2;
const int PITCH = CAPACITY + 1;
// Convergence is quadratic, and takes about ten.
const int MOST_SWEEPS = 40;

shared T elements[TEAMS * CAPACITY * PITCH];
shared T rotations[TEAMS * CAPACITY * PITCH];
shared T_REAL values[TEAMS * CAPACITY];
shared int order[TEAMS * CAPACITY];
shared int lane_exponents[WORKGROUP_SIZE];
shared int busy_sweeps;

int matrix_exponent = -NON_FINITE_EXPONENT;

#define TEAM (int(gl_LocalInvocationID.x) / LANES)
#define LANE (int(gl_LocalInvocationID.x) % LANES)
#define MATRIX (workgroup_index() * TEAMS + TEAM)
#define A(row, column) elements[(TEAM * CAPACITY + (column)) * PITCH + (row)]
#define V(row, column) rotations[(TEAM * CAPACITY + (column)) * PITCH + (row)]
#define VALUE(column) values[TEAM * CAPACITY + (column)]
#define ORDER(rank) order[TEAM * CAPACITY + (rank)]
#define IS_FINITE (matrix_exponent != NON_FINITE_EXPONENT)

T read_element(int row, int column, bool hermitian) {
    bool mirrored = hermitian && row < column;
    Index down = mirrored ? column : row;
    Index across = mirrored ? row : column;
    T x = T_load(p.a, MATRIX * p.batch_stride + down * p.row_stride + across * p.column_stride);
    return mirrored ? conjugate(x) : (hermitian && row == column ? from_real(real_part(x)) : x);
}

// Scales the matrix by 2^-matrix_exponent. One that is not finite is replaced by zeros.
void load_matrix(int rows, int columns, bool hermitian) {
    if (gl_LocalInvocationID.x == 0u) {
        busy_sweeps = 0;
    }
    int exponent = -NON_FINITE_EXPONENT;
    for (int at = LANE; at < CAPACITY * CAPACITY; at += LANES) {
        int row = at / CAPACITY;
        int column = at % CAPACITY;
        T x = ZERO;
        if (MATRIX < p.batch && row < rows && column < columns) {
            x = read_element(row, column, hermitian);
        }
        exponent = max(exponent, exponent_field(real_part(x)));
        exponent = max(exponent, exponent_field(imaginary_part(x)));
        A(row, column) = x;
        V(row, column) = row == column ? ONE : ZERO;
    }
    lane_exponents[gl_LocalInvocationID.x] = exponent;
    barrier();
    for (int lane = 0; lane < LANES; ++lane) {
        matrix_exponent = max(matrix_exponent, lane_exponents[TEAM * LANES + lane]);
    }
    for (int at = LANE; at < CAPACITY * CAPACITY; at += LANES) {
        T x = A(at / CAPACITY, at % CAPACITY);
        A(at / CAPACITY, at % CAPACITY) = IS_FINITE ? scale_by(x, -matrix_exponent) : ZERO;
    }
    barrier();
}

int count_rounds(int columns) { return (columns - 1) | 1; }

// False if this lane rests in this round.
bool find_pair(int turn, int columns, out int left, out int right) {
    int rounds = count_rounds(columns);
    int ahead = turn + LANE - (turn + LANE >= rounds ? rounds : 0);
    int behind = LANE == 0 ? rounds : turn - LANE + (turn < LANE ? rounds : 0);
    left = min(ahead, behind);
    right = max(ahead, behind);
    return 2 * LANE < rounds && right < columns;
}

// Whether no team rotated in this sweep. Further sweeps leave a converged matrix as it is.
bool has_converged(int sweep, bool rotated) {
    if (rotated) {
        busy_sweeps = sweep + 1;  // every writer stores the same
    }
    barrier();
    bool converged = busy_sweeps <= sweep;
    barrier();
    return converged;
}

// Holding 1 - cosine keeps a small rotation orthogonal to far better than a rounding error.
struct Rotation {
    T sine;
    T_REAL versine;
    T_REAL shift;  // what the second diagonal element gains from the first
};

// Diagonalises the Hermitian matrix with this diagonal and this upper right element.
Rotation make_rotation(T_REAL first, T_REAL second, T coupling) {
    T_REAL size = modulus(coupling);
    T_REAL half_gap = 0.5 * (second - first);
    T_REAL divisor = half_gap + with_sign_of(math_hypot(half_gap, size), half_gap);
    T tangent = divide_by_real(coupling, divisor);
    T_REAL square = squared_modulus(tangent);
    T_REAL secant = moderate_root(1.0 + square);
    T_REAL versine = moderate_quotient(square, 1.0 + square + secant);
    return Rotation(tangent - tangent * versine, versine, square * divisor);
}

#define ROTATE(x, y, sine, versine)                                                                \
    {                                                                                              \
        T old_x = x;                                                                               \
        T old_y = y;                                                                               \
        x = old_x - add_product(old_x * versine, conjugate(sine), old_y);                          \
        y = old_y + add_product(old_y * -versine, sine, old_x);                                    \
    }

// Lists in ORDER the columns by their VALUE times `direction`.
void sort_columns(int columns, T_REAL direction) {
    barrier();
    for (int column = LANE; column < columns; column += LANES) {
        T_REAL own = VALUE(column) * direction;
        int rank = 0;
        for (int other = 0; other < columns; ++other) {
            T_REAL theirs = VALUE(other) * direction;
            rank += int(theirs < own || (theirs == own && other < column));
        }
        ORDER(rank) = column;
    }
    barrier();
}

void store_values(uint64_t result, int count) {
    for (int rank = LANE; rank < count; rank += LANES) {
        T_REAL value = scale_by(VALUE(ORDER(rank)), matrix_exponent);
        REAL_store(result, MATRIX * count + rank, IS_FINITE ? value : NOT_A_NUMBER);
    }
}
