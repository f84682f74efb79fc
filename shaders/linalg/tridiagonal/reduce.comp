// The way up the tree of linalg/tridiagonal/rows.glsl. A workgroup merges a node for each of its
// invocations into one. At height 0 those come from chunks, and else from the launch before.

parameters {
#include "linalg/tridiagonal/fields.glsl"
    Input nodes;
    Output merged;
    InOut pivot_rows;  // of each merge, at the number of the first chunk of its right half
    InOut info;        // -1 for input that is not finite, or else one more than a bad pivot's row
    Index node_count;
    int height;
    int checks_finite;
};

#include "linalg/tridiagonal/rows.glsl"

// A node's row is four coefficients, its side and whether it sums to zero.
const int ROW_VALUES = 6, NODE_VALUES = 2 * ROW_VALUES;

layout(buffer_reference, std430, buffer_reference_align = 4) buffer Info { int value; };

// The least code wins, whatever the order.
void report(int code) {
    atomicCompSwap(Info(p.info).value, 0, code);
    atomicMin(Info(p.info).value, code);
}

// A row that sums to zero and has one coefficient left holds only rounding errors. That finds the
// Laplacian with Neumann's conditions, where the usual order of elimination happens to be exact.
void check_pivot(Row pivot, Index position) {
    bool is_noise = pivot.sums_to_zero;
    [[unroll]] for (int place = 0; place < WIDTH; ++place) {
        is_noise = is_noise && (place == NEXT || pivot.at[place] == ZERO);
    }
    bool is_negative = p.definite != 0 && real_part(pivot.at[NEXT]) <= T_REAL(0);
    if (pivot.at[NEXT] == ZERO || is_noise || is_negative) {
        Index line = max(position - 1, Index(0));
        report(int(min(split_off(line, p.size), Index(0x7FFFFFFE))) + 1);
    }
}

int slot_of(int node, int row, int value) {
    return (row * ROW_VALUES + value) * WORKGROUP_SIZE + node;
}

void share_node(int node) {
    [[unroll]] for (int row = 0; row < 2; ++row) {
        [[unroll]] for (int place = 0; place < 4; ++place) {
            staged[slot_of(node, row, place)] = rows[row].at[place];
        }
        staged[slot_of(node, row, 4)] = rows[row].side;
        staged[slot_of(node, row, 5)] = rows[row].sums_to_zero ? ONE : ZERO;
    }
}

Row shared_row(int node, int row, int first) {
    Row made;
    [[unroll]] for (int place = 0; place < WIDTH; ++place) {
        int value = place - first;
        made.at[place] = value >= 0 && value < 4 ? staged[slot_of(node, row, value & 3)] : ZERO;
    }
    made.side = staged[slot_of(node, row, 4)];
    made.sums_to_zero = staged[slot_of(node, row, 5)] != ZERO;
    return made;
}

void keep(Row pivot, Index chunk, int turn) {
    check_pivot(pivot, chunk * CHUNK - 1 + turn);
    Index start = (2 * chunk + turn) * KEPT;
    [[unroll]] for (int place = 0; place < WIDTH; ++place) {
        T_store(p.pivot_rows, start + place, pivot.at[place]);
    }
    T_store(p.pivot_rows, start + WIDTH, pivot.side);
}

void merge(int left, int right, Index chunk) {
    rows[0] = shared_row(left, 1, 0);
    rows[1] = shared_row(right, 0, NEXT);
    rows[2] = shared_row(left, 0, 0);
    rows[3] = shared_row(right, 1, NEXT);
    keep(eliminate(4, WIDTH), chunk, 0);
    keep(eliminate(3, WIDTH - 1), chunk, 1);
}

void main() {
    int own = int(gl_LocalInvocationID.x);
    Index first_node = workgroup_index() * WORKGROUP_SIZE;
    if (first_node >= p.node_count) {
        return;
    }
    if (p.height == 0) {
        stage_rows();
        barrier();
        start_chunk();
        for (int unknown = 1; unknown < CHUNK - 1; ++unknown) {
            check_pivot(eliminate_in_chunk(unknown), (first_node + own) * CHUNK + unknown);
        }
        if (has_seen_non_finite && p.checks_finite != 0) {
            report(-1);
        }
        barrier();
        share_node(own);
    } else if (first_node + own < p.node_count) {
        for (int value = 0; value < NODE_VALUES; ++value) {
            staged[slot_of(own, 0, value)] =
                T_load(p.nodes, (first_node + own) * NODE_VALUES + value);
        }
    }
    barrier();

    // A merged node takes the place of its left half.
    for (int apart = 1; apart < WORKGROUP_SIZE; apart *= 2) {
        int left = 2 * apart * own;
        int right = left + apart;
        if (right < WORKGROUP_SIZE && first_node + right < p.node_count) {
            merge(left, right, (first_node + right) << p.height);
            share_node(left);
        }
        barrier();
    }
    if (own < NODE_VALUES) {
        T_store(p.merged, workgroup_index() * NODE_VALUES + own, staged[slot_of(0, 0, own)]);
    }
}
