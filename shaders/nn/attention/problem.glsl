// The operands of attention, and the part of them that a workgroup takes.
//
// Arrays are (batch, head, row, column), with dense columns. A workgroup owns a tile of rows and
// walks the rows opposite: it owns keys in the pass for their gradient, and queries otherwise.
// Operands come in two sides, whose own and walked rows multiply each other.

#define FORWARD 0
#define QUERY_GRADIENT 1
#define KEY_GRADIENT 2
#define OWNS_KEYS (PASS == KEY_GRADIENT)

#define KEY_SIDE 0    // queries and keys
#define VALUE_SIDE 1  // the output's gradient and values

// These just fit 256 bytes of push constants. Lavapipe 26 crashes on some shapes if they do not.
parameters {
    Input own[2];
    Input walked[2];
    Output results[2];  // as wide as their side
    Input mask;
    Input seed;
    Input statistics;  // each query's largest score, and the logarithm of its shifted sum
    Input deltas;  // each query's output times the output's gradient
    InOut byproduct;  // the statistics going forward, else the gradient of the scores
    Index own_strides[6];
    Index walked_strides[6];
    Index result_strides[6];
    Index mask_strides[4];
    Divisor tiles;
    Divisor own_heads;
    Index batches;
    Index group;  // query heads to a key head
    Index queries;
    Index keys;
    Index diagonal;  // a query sees keys up to its own position plus this
    Index split_length;
    int splits;  // of the keys, going forward; each has its own batches of results
    int widths[2];
    float scale;
    float keep_scale;
    uint drop_below;
};

#define OWN_COUNT (OWNS_KEYS ? p.keys : p.queries)
#define WALKED_COUNT (OWNS_KEYS ? p.queries : p.keys)

Index batch;
Index result_batch;
Index own_head;
Index walked_head;
Index first_own;
int chunk;  // of the results' columns

#define ROW_ADDRESS(arrays, strides, side, batch, head, row, BYTES)                    \
    address_of(p.arrays[side],                                                         \
               (batch) * p.strides[3 * side] + (head) * p.strides[3 * side + 1] +      \
                   (row) * p.strides[3 * side + 2],                                    \
               BYTES)

// Rows past the end repeat the last: nothing of theirs is stored, and their weights are zero.
uint64_t own_address(int side, uint row) {
    Index clamped = min(first_own + Index(row), OWN_COUNT - 1);
    return ROW_ADDRESS(own, own_strides, side, batch, own_head, clamped, T_BYTES);
}

uint64_t walked_address(int side, Index row) {
    Index clamped = min(row, WALKED_COUNT - 1);
    return ROW_ADDRESS(walked, walked_strides, side, batch, walked_head, clamped, T_BYTES);
}

uint64_t result_address(int side, Index row) {
    return ROW_ADDRESS(results, result_strides, side, result_batch, own_head, row, R_BYTES);
}

Index query_head() { return OWNS_KEYS ? walked_head : own_head; }

// A query's position among those of all batches and heads.
Index query_number(Index in_batch, Index query) {
    Index heads = p.own_heads.value * (OWNS_KEYS ? p.group : 1);
    return (in_batch * heads + query_head()) * p.queries + query;
}

#include "nn/quads.glsl"
DEFINE_QUAD_ACCESS(read_operand, write_operand, T, VECTOR)
DEFINE_QUAD_ACCESS(read_result, write_result, R, VECTOR)
