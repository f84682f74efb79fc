// Joins terms into the bins of `p.table`, each an integer of WORDS words with the lowest first: by
// their maximum if FINDS_MARKS, else by their sum. Neither depends on the order of the atomics.
//
// A workgroup first joins its terms in `p.slots` slots of shared memory. If all bins fit, each has
// `p.copies` slots, so that neighbouring invocations do not queue for one. Otherwise `p.copies` is
// 0, and a slot belongs to the first bin that asks for it, while the others go straight to the
// table. A bin that is common enough to make a queue there is also likely to be first.

// Each word of all slots, and then their owners: a bin plus one, or zero.
shared uint cells[CELLS];

#define OWNER(slot) cells[WORDS * p.slots + (slot)]
#define IN_SLOT(word) cells[(word) * p.slots + slot]
#define IN_TABLE(word) Word(address_of(p.table, Index(bin) * WORDS + (word), 4)).value

// A macro, since GLSL cannot pass the target of an atomic. Whoever wraps a word carries into the
// next, so the sum is right once all have finished.
#if FINDS_MARKS
#define JOIN(AT, term) atomicMax(AT(0), term.x);
#else
#define JOIN(AT, term)                                                                             \
    uint carry = 0;                                                                                \
    [[unroll]] for (int word = 0; word < WORDS; ++word) {                                          \
        uint added = term[word] + carry;                                                           \
        carry = uint(added < carry);                                                               \
        if (added != 0) {                                                                          \
            carry = uint(atomicAdd(AT(word), added) > ~added);                                     \
        }                                                                                          \
    }
#endif

void join_in_slot(uint slot, uvec4 term) { JOIN(IN_SLOT, term) }
void join_in_table(uint bin, uvec4 term) { JOIN(IN_TABLE, term) }

// The whole workgroup must call this, and `close_slots`.
void open_slots() {
    uint used = (WORDS + uint(p.copies == 0)) * p.slots;
    for (uint at = gl_LocalInvocationID.x; at < used; at += WORKGROUP_SIZE) {
        cells[at] = 0;
    }
    barrier();
}

void deposit(uint bin, uvec4 term) {
    uint slot = bin * p.copies + (gl_LocalInvocationID.x & (p.copies - 1));
    bool has_slot = true;
    if (p.copies == 0) {
        uint unused;
        umulExtended(bin * 0x9E3779B1u, p.slots, slot, unused);
        uint owner = atomicCompSwap(OWNER(slot), 0u, bin + 1);
        has_slot = owner == 0 || owner == bin + 1;
    }
    if (has_slot) {
        join_in_slot(slot, term);
    } else {
        join_in_table(bin, term);
    }
}

uvec4 with_slot(uvec4 total, uint slot) {
#if FINDS_MARKS
    total.x = max(total.x, IN_SLOT(0));
#else
    uint64_t running = 0;
    [[unroll]] for (int word = 0; word < WORDS; ++word) {
        running = (running >> 32) + total[word] + IN_SLOT(word);
        total[word] = uint(running);
    }
#endif
    return total;
}

void close_slots() {
    barrier();
    uint copies = max(p.copies, 1u);
    for (uint at = gl_LocalInvocationID.x; at * copies < p.slots; at += WORKGROUP_SIZE) {
        uvec4 total = uvec4(0);
        for (uint copy = 0; copy < copies; ++copy) {
            total = with_slot(total, at * copies + ((at + copy) & (copies - 1)));
        }
        if (total != uvec4(0)) {
            join_in_table(p.copies == 0 ? OWNER(at) - 1 : at, total);
        }
    }
}
