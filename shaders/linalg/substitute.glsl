// Back substitution in a team's tile. The first `size` columns hold an upper triangle, and those
// from there to `end` the right-hand sides, which become the solutions. Ends with a barrier.

#include "linalg/team.glsl"

void substitute_back(int size, int end, bool unit_diagonal) {
    for (int known = size - 1; known >= 0; --known) {
        if (!unit_diagonal) {
            FOR_EACH(column, size, end) {
                TILE(known, column) = divide(TILE(known, column), TILE(known, known));
            }
            barrier();
        }
        FOR_COLUMNS(column, size, end) {
            T solution = TILE(known, column);
            FOR_ROWS(row, 0, known) {
                TILE(row, column) = subtract_product(TILE(row, column), TILE(row, known), solution);
            }
        }
        barrier();
    }
}
