// Finds a merge's eigenvalues, the roots of 1 + rho sum(z^2 / (pole - x)), a root to a team; see
// merge.glsl. Each is held as an offset from the nearer pole. Bisecting the offset's bits finds
// it to the last place in a fixed number of steps, however close to the pole it lies.

parameters {
    InOut reals;
    Input integers;
    Index merges;
    Divisor size;
    int lane_bits;
};

#include "linalg/spectral/slot_teams.glsl"

DEFINE_TEAM_FOLD(team_sum, T, x + y)

// Deflation keeps every offset above NEGLIGIBLE squared. These steps span from there to 2^48.
#define BISECTIONS (T_BYTES == 4 ? 30 : 60)

// The function rises between poles.
T secular_function(int poles, T rho, T origin, T offset) {
    T sum = T(0);
    for (int at = LANE; at < poles; at += LANES) {
        T weight = get_real(WEIGHT, at);
        sum += math_divide(weight * weight, (get_real(POLE, at) - origin) - offset);
    }
    return fma(rho, team_sum(sum, LANES), T(1));
}

void main() {
    int poles;
    int slot = find_slot(poles);
    poles = slot < poles ? poles : 0;
    bool is_last = slot + 1 >= poles;
    T rho = poles > 0 ? get_real(RHO, 0) : T(1);
    T below = poles > 0 ? get_real(POLE, slot) : T(0);
    T above = is_last ? below : get_real(POLE, slot + 1);
    T reach = is_last ? 2.0 * rho : 0.5 * (above - below);

    bool from_above = secular_function(poles, rho, below, reach) < 0.0 && !is_last;
    T origin = from_above ? above : below;
    T direction = from_above ? T(-1) : T(1);
    T_BITS low = real_to_bits(NEGLIGIBLE * NEGLIGIBLE);
    T_BITS high = real_to_bits(reach);
    for (int step = 0; step < BISECTIONS; ++step) {
        T_BITS middle = high - ((high - low) >> 1);
        T offset = direction * real_from_bits(middle);
        if (direction * secular_function(poles, rho, origin, offset) >= 0.0) {
            high = middle;
        } else {
            low = middle;
        }
    }
    if (LANE == 0 && poles > 0) {
        set_real(ORIGIN, slot, origin);
        set_real(OFFSET, slot, direction * real_from_bits(high));
    }
}
