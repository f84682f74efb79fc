// Writes a merge's eigenvectors in the basis of its halves' eigenvectors; see merge.glsl. An
// invocation makes one column, undoing deflation's rotations from the last to the first. A
// workgroup takes neighbouring columns of one merge, and stages the rotations in shared memory.

parameters {
    Input reals;
    Input integers;
    Output vectors;
    Index merges;
    Divisor size;
    Divisor workgroups_per_merge;
};

#include "linalg/spectral/merge.glsl"

struct Slot {
    int number;
    T pole;
    T weight;  // zero unless the slot holds a pole
};

struct Turn {
    Slot filled;
    int row;
    T cosine;
    T sine;
};

shared Turn turns[WORKGROUP_SIZE];

int own_slot;
T origin;
T offset;
T scale;

Slot read_slot(int number, int poles) {
    if (number < 0 || number >= poles) {
        return Slot(number, T(0), T(0));
    }
    return Slot(number, get_real(POLE, number), get_real(EXACT_WEIGHT, number));
}

// The eigenvector's element in a slot. The sign cancels that of a rotation by a right angle.
T element_in(Slot slot) {
    if (slot.weight == 0.0 || scale == 0.0) {
        return slot.number == own_slot ? T(-1) : T(0);
    }
    return slot.weight * math_divide(scale, (slot.pole - origin) - offset);
}

void main() {
    merge = workgroup_index();
    int own = int(gl_LocalInvocationID.x);
    int column = int(split_off(merge, p.workgroups_per_merge)) * WORKGROUP_SIZE + own;
    if (merge >= p.merges) {
        return;
    }
    int size = int(p.size.value);
    int poles = get_integer(POLE_COUNT, 0);
    own_slot = get_integer(SLOT_OF_RANK, min(column, size - 1));
    origin = get_real(ORIGIN, own_slot);
    offset = get_real(OFFSET, own_slot);
    scale = get_real(SCALE, own_slot);

    T candidate = element_in(read_slot(poles - 1, poles));
    for (int end = size; end > 0; end -= WORKGROUP_SIZE) {
        int position = end - 1 - own;
        if (position >= 0) {
            turns[own] = Turn(read_slot(get_integer(FILLED_SLOT, position), poles),
                              get_integer(SOURCE_ROW, position), get_real(COSINE, position),
                              get_real(SINE, position));
        }
        barrier();
        for (int at = 0; column < size && at < min(end, WORKGROUP_SIZE); ++at) {
            Turn turn = turns[at];
            T filled = element_in(turn.filled);
            T element = fma(turn.cosine, candidate, -turn.sine * filled);
            candidate = fma(turn.sine, candidate, turn.cosine * filled);
            T_store(p.vectors, (merge * size + turn.row) * size + column, element);
        }
        barrier();
    }
}
