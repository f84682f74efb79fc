// Tears real symmetric tridiagonal matrices into dense blocks along the diagonal, an element to an
// invocation. Each coupling between blocks leaves as a positive term of rank one, which a merge
// puts back. Rows beyond the matrix get `padding` on the diagonal, and couple with nothing.

parameters {
    Input diagonal;  // or none, for zeros
    Input off_diagonal;  // zero from the last row on
    Output leaves;
    Index count;
    Index size;
    Index stride;  // between matrices, in both inputs
    Divisor leaf_size;
    Divisor padded_size;
    float padding;
};

T coupling_below(Index matrix, Index row) {
    return row >= 0 && row < p.size ? T_load(p.off_diagonal, matrix * p.stride + row) : T(0);
}

void main() {
    Index at = invocation_index();
    if (at >= p.count) {
        return;
    }
    Index matrix = at;
    Index leaf_column = split_off(matrix, p.leaf_size);
    Index row = split_off(matrix, p.padded_size);
    Index leaf_row = row - quotient(row, p.leaf_size) * p.leaf_size.value;
    T element = T(0);
    if (leaf_column == leaf_row - 1) {
        element = coupling_below(matrix, row - 1);
    } else if (leaf_column == leaf_row) {
        if (row >= p.size) {
            element = T(p.padding);
        } else if (p.diagonal != 0ul) {
            element = T_load(p.diagonal, matrix * p.stride + row);
        }
        if (leaf_row == 0) {
            element -= abs(coupling_below(matrix, row - 1));
        }
        if (leaf_row == p.leaf_size.value - 1) {
            element -= abs(coupling_below(matrix, row));
        }
    }
    T_store(p.leaves, at, element);
}
