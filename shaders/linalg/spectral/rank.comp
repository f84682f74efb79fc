// Sorts a merge's eigenvalues by counting, and measures their eigenvectors, a slot to a team; see
// merge.glsl.

parameters {
    InOut reals;
    InOut integers;
    Output values;
    Index merges;
    Divisor size;
    int lane_bits;
};

#include "linalg/spectral/slot_teams.glsl"

DEFINE_TEAM_FOLD(team_sum, T, x + y)
DEFINE_TEAM_FOLD(team_count, int, x + y)

void main() {
    int poles;
    int slot = find_slot(poles);
    int size = merge < p.merges ? int(p.size.value) : 0;
    T origin = size > 0 ? get_real(ORIGIN, slot) : T(0);
    T offset = size > 0 ? get_real(OFFSET, slot) : T(0);
    T value = origin + offset;

    int rank = 0;
    for (int at = LANE; at < size; at += LANES) {
        T theirs = get_real(ORIGIN, at) + get_real(OFFSET, at);
        rank += int(theirs < value || (theirs == value && at < slot));
    }
    rank = team_count(rank, LANES);

    // No pole is nearer than the offset, so that factor keeps the squares in range.
    T squares = T(0);
    for (int at = LANE; slot < poles && at < poles; at += LANES) {
        T distance = (get_real(POLE, at) - origin) - offset;
        T element = get_real(EXACT_WEIGHT, at) * math_divide(offset, distance);
        squares = fma(element, element, squares);
    }
    squares = team_sum(squares, LANES);

    if (LANE == 0 && size > 0) {
        T_store(p.values, merge * size + rank, value);
        set_integer(SLOT_OF_RANK, rank, slot);
        set_real(SCALE, slot, slot < poles ? math_divide(offset, math_sqrt(squares)) : T(0));
    }
}
