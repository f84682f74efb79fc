// The table that tells which pick is the last for its row. It has `slots` words, each a *ticket*:
// a pick's position plus one, or zero. The word after them tells whether an index is out of bounds.
//
// If `hash_bits` is zero, each row has its own slot, or there are no slots and every pick wins.
// Otherwise it is a hash table of 2 ** `hash_bits` slots, at most half full, with linear probing.
// Which slot a row gets then varies from run to run, but which pick wins does not.

#include "index/picks.glsl"

Word entry(Index slot) { return Word(address_of(p.table, slot, 4)); }

Index first_slot(int64_t row) {
    if (p.hash_bits == 0) {
        return Index(row);
    }
    uint64_t mixed = uint64_t(row) * 0x9E3779B97F4A7C15ul;
    mixed = (mixed ^ (mixed >> 32)) * 0x9E3779B97F4A7C15ul;
    return Index(mixed >> (64 - p.hash_bits));
}

Index next_slot(Index slot) { return (slot + 1) & (p.slots - 1); }

bool is_for(uint ticket, int64_t row) { return row_of(index_at(Index(ticket - 1))) == row; }

void claim(int64_t row, uint ticket) {
    Index slot = first_slot(row);
    while (p.hash_bits != 0) {
        uint holder = atomicCompSwap(entry(slot).value, 0u, ticket);
        if (holder == 0) {
            return;
        }
        if (is_for(holder, row)) {
            break;
        }
        slot = next_slot(slot);
    }
    atomicMax(entry(slot).value, ticket);
}

// For a later launch than the claims.
bool has_won(int64_t row, uint ticket) {
    Index slot = first_slot(row);
    uint holder = entry(slot).value;
    while (p.hash_bits != 0 && holder != ticket && !is_for(holder, row)) {
        slot = next_slot(slot);
        holder = entry(slot).value;
    }
    return holder == ticket;
}
