// The Euclidean norm of each row of a fused source, seen as a matrix of outputs by extent. A
// workgroup takes whole rows, and 2 ** lane_bits invocations share each.
//
// The squares of small, medium and large numbers are added up apart, each with a scale that keeps
// them in range (Blue, 1978), so the row is read once. A NaN counts as medium.

parameters {
    Output norms;
    Mirror mirror;
    Index outputs;
    Index extent;
    uint lane_bits;
};

#define UP (LIMIT * LIMIT)
#define DOWN (REAL(1) / UP)

struct Sums {
    REAL small;
    REAL medium;
    REAL large;
};

shared Sums lane_sums[WORKGROUP_SIZE];

REAL root(REAL x) { return ROOT; }

void add_square(inout Sums sums, REAL x) {
    bool is_large = abs(x) > LIMIT;
    bool is_small = abs(x) < REAL(1) / LIMIT;
    REAL scaled = x * (is_large ? DOWN : is_small ? UP : REAL(1));
    REAL square = scaled * scaled;
    sums.small += is_small ? square : REAL(0);
    sums.medium += is_small || is_large ? REAL(0) : square;
    sums.large += is_large ? square : REAL(0);
}

REAL norm_of(Sums sums) {
    // The square of DOWN underflows, so the order of these products matters.
    REAL with_large = sums.large + sums.medium * DOWN * DOWN;
    REAL with_medium = sums.medium + sums.small * DOWN * DOWN;
    if (sums.large > 0) {
        return root(with_large) * UP;
    }
    return sums.medium == 0 ? root(sums.small) * DOWN : root(with_medium);
}

void main() {
    uint own = gl_LocalInvocationID.x;
    uint lanes = 1u << p.lane_bits;
    uint lane = own & (lanes - 1);
    Index row = workgroup_index() * Index(WORKGROUP_SIZE >> p.lane_bits) + Index(own >> p.lane_bits);
    Index end = row < p.outputs ? p.extent : 0;

    Sums sums = Sums(0, 0, 0);
    for (Index first = 4 * Index(lane); first < end; first += 4 * Index(lanes)) {
        FETCHED values[4] = fetch_quad(row * p.extent + first, int(min(end - first, 4)));
        Sums quad = Sums(0, 0, 0);
        [[unroll]] for (int at = 0; at < 4; ++at) {
            FETCHED value = first + at < end ? values[at] : FETCHED(0);
#if FETCHED_IS_COMPLEX
            add_square(quad, value.x);
            add_square(quad, value.y);
#else
            add_square(quad, value);
#endif
        }
        sums = Sums(sums.small + quad.small, sums.medium + quad.medium, sums.large + quad.large);
    }
    for (uint distance = lanes / 2; distance > 0; distance /= 2) {
        if (lane >= distance && lane < 2 * distance) {
            lane_sums[own] = sums;
        }
        barrier();
        if (lane < distance) {
            Sums next = lane_sums[own + distance];
            sums = Sums(sums.small + next.small, sums.medium + next.medium, sums.large + next.large);
        }
    }
    if (row < p.outputs && lane == 0) {
        REAL norm = norm_of(sums);
        REAL_store(p.norms, row, norm);
        if (p.mirror != 0) {
            REAL_store(p.mirror, 0, norm);
        }
    }
}
