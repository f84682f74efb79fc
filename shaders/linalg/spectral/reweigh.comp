// Finds the z for which a merge's computed eigenvalues are exact, an element to a team; see
// merge.glsl. Eigenvectors made from it are orthogonal even in a cluster (Gu and Eisenstat).

parameters {
    InOut reals;
    Input integers;
    Index merges;
    Divisor size;
    int lane_bits;
};

#include "linalg/spectral/slot_teams.glsl"

DEFINE_TEAM_FOLD(team_product, T, x * y)

void main() {
    int poles;
    int slot = find_slot(poles);
    poles = slot < poles ? poles : 0;
    T pole = poles > 0 ? get_real(POLE, slot) : T(0);
    T product = T(1);
    for (int at = LANE; at < poles; at += LANES) {
        // Each ratio is (root - pole) / (other - pole). Most are near one, and adding their small
        // excess loses less than dividing two rounded differences.
        T other = get_real(POLE, at);
        T origin = get_real(ORIGIN, at);
        T offset = get_real(OFFSET, at);
        T divisor = at == slot ? get_real(RHO, 0) : other - pole;
        T excess = math_divide((origin - other) + offset, divisor);
        if (at != slot && abs(excess) < 0.5) {
            product = fma(product, excess, product);
        } else {
            product *= math_divide((origin - pole) + offset, divisor);
        }
    }
    product = team_product(product, LANES);
    if (LANE == 0 && poles > 0) {
        set_real(EXACT_WEIGHT, slot, with_sign_of(math_sqrt(product), get_real(WEIGHT, slot)));
    }
}
