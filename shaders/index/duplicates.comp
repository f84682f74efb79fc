// Leaves only the last of equal offsets, an offset to an invocation, in two launches.
//
// The first (CLAIMS) enters each offset's position, plus one, in a zeroed table, where the highest
// stays. The second replaces the offsets that lost by NO_OFFSET; if any index was out of bounds, it
// replaces them all. The word after the table's `slots` records that.
//
// If `hash_bits` is zero, every possible offset has its own slot. Otherwise the table is a hash
// table of 2 ** `hash_bits` slots, at most half full, with linear probing. Which slot an offset
// gets then varies from run to run, but which position wins does not.

#include "index/offsets.glsl"

parameters {
    InOut offsets;
    InOut table;
    int64_t lowest;
    Index count;
    Index slots;
    uint hash_bits;
};

int64_t offset_at(Index at) { return int64_t(load_bits8(address_of(p.offsets, at, 8))); }

Word entry(Index slot) { return Word(address_of(p.table, slot, 4)); }

Index first_slot(int64_t offset) {
    if (p.hash_bits == 0) {
        return Index(offset - p.lowest);
    }
    uint64_t mixed = uint64_t(offset) * 0x9E3779B97F4A7C15ul;
    mixed = (mixed ^ (mixed >> 32)) * 0x9E3779B97F4A7C15ul;
    return Index(mixed >> (64 - p.hash_bits));
}

Index next_slot(Index slot) { return (slot + 1) & (p.slots - 1); }

void claim(int64_t offset, uint ticket) {
    Index slot = first_slot(offset);
    while (p.hash_bits != 0) {
        uint holder = atomicCompSwap(entry(slot).value, 0u, ticket);
        if (holder == 0) {
            return;
        }
        if (offset_at(Index(holder - 1)) == offset) {
            break;
        }
        slot = next_slot(slot);
    }
    atomicMax(entry(slot).value, ticket);
}

// This reads only the offsets of winners, which no invocation replaces.
bool has_won(int64_t offset, uint ticket) {
    Index slot = first_slot(offset);
    uint holder = entry(slot).value;
    while (p.hash_bits != 0 && holder != ticket && offset_at(Index(holder - 1)) != offset) {
        slot = next_slot(slot);
        holder = entry(slot).value;
    }
    return holder == ticket;
}

void main() {
    Index at = invocation_index();
    if (at >= p.count) {
        return;
    }
    int64_t offset = offset_at(at);
    uint ticket = uint(at) + 1;
#if CLAIMS
    if (is_real_offset(offset)) {
        claim(offset, ticket);
    } else {
        atomicOr(entry(p.slots).value, 1u);
    }
#else
    if (entry(p.slots).value != 0 || !has_won(offset, ticket)) {
        store_bits8(address_of(p.offsets, at, 8), uint64_t(NO_OFFSET));
    }
#endif
}
