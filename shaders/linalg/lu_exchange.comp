// Repeats a panel's row exchanges in the columns on either side of it, which must be contiguous.
// An invocation makes one of the 2 WIDTH moves in one column. Two moves may be the same.

parameters {
    InOut a;
    Input moves;
    Index matrices;
    Index matrix_stride;
    Index column_stride;
    Divisor columns;  // without the panel's
    Index panel_start;
    Index panel_width;
};

void main() {
    const int MOVES = 2 * WIDTH;
    int own = int(gl_LocalInvocationID.x);
    Index matrix = workgroup_index() * (WORKGROUP_SIZE / MOVES) + own / MOVES;
    Index column = split_off(matrix, p.columns);
    column += column < p.panel_start ? 0 : p.panel_width;

    uvec2 move = uvec2(0);
    if (matrix < p.matrices) {
        move = unpackUint2x32(load_bits8(address_of(p.moves, matrix * MOVES + own % MOVES, 8)));
    }
    Index start = matrix * p.matrix_stride + column * p.column_stride;
    T value = move.x != move.y ? T_load(p.a, start + Index(move.x)) : T(0);
    groupMemoryBarrier();
    barrier();
    if (move.x != move.y) {
        T_store(p.a, start + Index(move.y), value);
    }
}
