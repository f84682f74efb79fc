// Solves L X = B in place, for lower triangles with any strides and at most a row for each
// invocation. A workgroup solves for COLUMNS columns of one B.
//
// Each column of L is scaled by its diagonal element, and the solution only at the end. So no step
// waits for a division.

#include "linalg/scalar.glsl"

parameters {
    Input lower;
    InOut b;
    Index lower_strides[3];
    Index b_strides[3];
    Index matrices;
    Index columns;
    Divisor chunks;
    int size;
    int unit_diagonal;
};

// So many elements of a row are loaded ahead of their turns. It is even.
const int STRIP = T_BYTES > 8 ? 4 : 8;

shared T reciprocals[WORKGROUP_SIZE];
shared T known[2][COLUMNS];

void main() {
    Index matrix = workgroup_index();
    Index first = split_off(matrix, p.chunks) * COLUMNS;
    if (matrix >= p.matrices) {
        return;
    }
    int own = int(gl_LocalInvocationID.x);
    int row = min(own, p.size - 1);
    Index row_start = matrix * p.lower_strides[0] + row * p.lower_strides[1];
    Index side_start = matrix * p.b_strides[0] + row * p.b_strides[1];

    T values[COLUMNS];
    [[unroll]] for (int column = 0; column < COLUMNS; ++column) {
        Index place = side_start + min(first + column, p.columns - 1) * p.b_strides[2];
        values[column] = T_load(p.b, place);
    }
    T ahead[STRIP];
    [[unroll]] for (int at = 0; at < STRIP; ++at) {
        ahead[at] = T_load(p.lower, row_start + min(at, row) * p.lower_strides[2]);
    }
    T diagonal = T_load(p.lower, row_start + row * p.lower_strides[2]);
    diagonal = p.unit_diagonal != 0 ? ONE : diagonal;
    reciprocals[own] = divide(ONE, diagonal);
    barrier();

    for (int start = 0; start < p.size; start += STRIP) {
        T factors[STRIP];
        [[unroll]] for (int at = 0; at < STRIP; ++at) {
            factors[at] = multiply(ahead[at], reciprocals[start + at]);
            int column = min(start + STRIP + at, row);
            ahead[at] = T_load(p.lower, row_start + column * p.lower_strides[2]);
        }
        [[unroll]] for (int at = 0; at < STRIP; ++at) {
            if (own == start + at) {
                [[unroll]] for (int column = 0; column < COLUMNS; ++column) {
                    known[at & 1][column] = values[column];
                }
            }
            barrier();
            if (own > start + at) {
                [[unroll]] for (int column = 0; column < COLUMNS; ++column) {
                    values[column] =
                        subtract_product(values[column], factors[at], known[at & 1][column]);
                }
            }
        }
    }
    [[unroll]] for (int column = 0; column < COLUMNS; ++column) {
        if (own < p.size && first + column < p.columns) {
            Index place = side_start + (first + column) * p.b_strides[2];
            T_store(p.b, place, divide(values[column], diagonal));
        }
    }
}
