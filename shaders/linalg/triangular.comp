// Solves U X = B in place, for small upper triangles with any strides. A team solves for one chunk
// of the columns of one B, and has a lane for each of its elements.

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

#include "linalg/team.glsl"

void main() {
    Index matrix;
    if (!join_team(matrix)) {
        return;
    }
    Index first = split_off(matrix, p.chunks) * p.chunk_columns;
    int columns = int(min(p.columns - first, Index(p.chunk_columns)));
    Block b = BLOCK(b, matrix, CORNER(0, first), p.size, columns);
    bool has_element = lane < p.size * columns;
    ivec2 place = place_in(b, has_element ? lane : 0);
    T value = T_load(b.start, offset_in(b, place));
    load_block(BLOCK(u, matrix, CORNER(0, 0), p.size, p.size), 0, 0);
    barrier();
    for (int known = p.size - 1; known >= 0; --known) {
        T factor = TILE(place.x, known);
        if (has_element && place.x == known) {
            if (p.unit_diagonal == 0) {
                value = divide(value, factor);
            }
            TILE(known, p.size + place.y) = value;
        }
        barrier();
        if (place.x < known) {
            value = subtract_product(value, factor, TILE(known, p.size + place.y));
        }
    }
    if (has_job && has_element) {
        T_store(b.start, offset_in(b, place), value);
    }
}
