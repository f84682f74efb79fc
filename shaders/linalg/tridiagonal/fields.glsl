    // The parameters that linalg/tridiagonal/rows.glsl reads.
    Input lower;
    Input diagonal;
    Input upper;
    Input b;
    Index lower_strides[2];
    Index diagonal_strides[2];
    Index upper_strides[2];
    Index b_strides[3];  // of a system, a right-hand side and a row
    Index count;
    Index padded_count;  // bounds every position
    Divisor size;
    Divisor columns;
    int definite;  // pivot on the diagonal, which must be positive
