// The way down the tree of linalg/tridiagonal/rows.glsl. An invocation finds the unknowns at the
// ends of its chunk, by going from the root through the pivot rows of each merge above it. Then it
// eliminates in its chunk again, which costs less than having stored those rows, and substitutes.

parameters {
#include "linalg/tridiagonal/fields.glsl"
    Input pivot_rows;
    Output x;
    Index chunks;
    int levels;
};

#include "linalg/tridiagonal/rows.glsl"

// At the root these belong to the rows of the identity.
T left[2] = T[2](ZERO, ZERO);
T right[2] = T[2](ZERO, ZERO);

// `following` has the unknowns after the pivot's.
T substituted(Index start, T following[3]) {
    T sum = T_load(p.pivot_rows, start + WIDTH);
    [[unroll]] for (int place = 0; place < WIDTH; ++place) {
        if (place != NEXT) {
            T known = place < NEXT ? left[place & 1] : following[max(place - NEXT - 1, 0)];
            sum = without_term(sum, T_load(p.pivot_rows, start + place), known);
        }
    }
    return divide(sum, T_load(p.pivot_rows, start + NEXT));
}

void find_ends(Index chunk) {
    for (int level = p.levels - 1; level >= 0; --level) {
        Index middle = ((chunk >> level) | 1) << level;
        Index start = 2 * min(middle, p.chunks - 1) * KEPT;
        T second = substituted(start + KEPT, T[3](right[0], right[1], ZERO));
        T first = substituted(start, T[3](second, right[0], right[1]));
        if (chunk >= middle) {
            left = T[2](first, second);
        } else if (middle < p.chunks) {
            right = T[2](first, second);
        }
    }
}

void main() {
    int own = int(gl_LocalInvocationID.x);
    if (workgroup_index() * WORKGROUP_SIZE >= p.chunks) {
        return;
    }
    stage_rows();
    find_ends(min(invocation_index(), p.chunks - 1));
    barrier();

    // Each pivot row takes the place of a row that has been read.
    int start = own * CHUNK;
    start_chunk();
    for (int unknown = 1; unknown < CHUNK - 1; ++unknown) {
        Row pivot = eliminate_in_chunk(unknown);
        T side = without_term(pivot.side, pivot.at[0], left[0]);
        staged[SIDE + start + unknown] = without_term(side, pivot.at[1], left[1]);
        staged[DIAGONAL + start + unknown] = pivot.at[NEXT];
        staged[UPPER + start + unknown] = pivot.at[NEXT + 1];
        staged[LOWER + start + unknown] = pivot.at[NEXT + 2];
    }
    staged[SIDE + start] = left[1];
    staged[SIDE + start + CHUNK - 1] = right[0];
    for (int at = start + CHUNK - 2; at > start; --at) {
        T sum = without_term(staged[SIDE + at], staged[LOWER + at], right[1]);
        right[1] = right[0];
        right[0] = divide(without_term(sum, staged[UPPER + at], right[0]), staged[DIAGONAL + at]);
        staged[SIDE + at] = right[0];
    }
    barrier();

    for (int at = own; at < SPAN; at += WORKGROUP_SIZE) {
        Index position = workgroup_index() * SPAN + at - 1;
        if (is_below(position, p.count)) {
            T_store(p.x, position, staged[SIDE + at]);
        }
    }
}
