// Solves U X = B in place, for small upper triangles with any strides. A team solves for one chunk
// of the columns of one B.

parameters {
#include "linalg/team_fields.glsl"
    Input u;
    InOut b;
    Index u_strides[3];
    Index b_strides[3];
    Index columns;
    Divisor chunks;
    int chunk_columns;
    int size;
    int unit_diagonal;
};

#include "linalg/substitute.glsl"

void main() {
    Index matrix;
    if (!join_team(matrix)) {
        return;
    }
    Index first = split_off(matrix, p.chunks) * p.chunk_columns;
    int columns = int(min(p.columns - first, Index(p.chunk_columns)));
    Block b = BLOCK(b, matrix, CORNER(0, first), p.size, columns);
    load_block(BLOCK(u, matrix, CORNER(0, 0), p.size, p.size), 0, 0);
    load_block(b, 0, p.size);
    barrier();
    substitute_back(p.size, p.size + columns, p.unit_diagonal != 0);
    store_block(b, 0, p.size);
}
