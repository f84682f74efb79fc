// Sorts short contiguous rows in shared memory. Each row is padded to 2 ** `row_bits` slots, and a
// workgroup takes the rows that fill TILE slots. Equal keys are ordered by their slots, which makes
// the sort stable and puts the padding last.

parameters {
    Input source;
    Output values;
    Output positions;
    uint64_t infinity;
    uint64_t flip;
    Index rows;
    uint extent;
    uint row_bits;
};

#include "sort/key.glsl"

// An entry is a key and the slot that it came from.
#if KEY_BYTES == 8
struct Entry {
    uint64_t key;
    uint origin;
};

shared uint64_t keys[TILE];
shared uint origins[TILE];

Entry make_entry(KEY key, uint origin) { return Entry(key, origin); }
uint origin_of(Entry entry) { return entry.origin; }
bool precedes(Entry a, Entry b) { return a.key == b.key ? a.origin < b.origin : a.key < b.key; }
Entry get(uint slot) { return Entry(keys[slot], origins[slot]); }

void put(uint slot, Entry entry) {
    keys[slot] = entry.key;
    origins[slot] = entry.origin;
}
#else
#define Entry uint64_t

shared Entry entries[TILE];

Entry make_entry(KEY key, uint origin) { return packUint2x32(uvec2(origin, key)); }
uint origin_of(Entry entry) { return uint(entry); }
bool precedes(Entry a, Entry b) { return a < b; }
Entry get(uint slot) { return entries[slot]; }
void put(uint slot, Entry entry) { entries[slot] = entry; }
#endif

// Orders each slot whose bit `distance` is clear with the slot that differs from it by `partner`.
void exchange(uint distance, uint partner) {
    [[unroll]] for (uint step = 0; step < TILE / 2; step += WORKGROUP_SIZE) {
        uint pair = step + gl_LocalInvocationID.x;
        uint low = 2 * pair - (pair & (distance - 1));
        Entry first = get(low);
        Entry second = get(low ^ partner);
        if (precedes(second, first)) {
            put(low, second);
            put(low ^ partner, first);
        }
    }
}

void main() {
    Index first_row = workgroup_index() * Index(TILE >> p.row_bits);
    if (first_row >= p.rows) {
        return;
    }
    uint last_column = (1u << p.row_bits) - 1;
    [[unroll]] for (uint step = 0; step < TILE; step += WORKGROUP_SIZE) {
        uint slot = step + gl_LocalInvocationID.x;
        Index row = first_row + Index(slot >> p.row_bits);
        uint column = slot & last_column;
        bool present = row < p.rows && column < p.extent;
        KEY bits = KEY_load(p.source, present ? row * Index(p.extent) + Index(column) : 0);
        put(slot, make_entry(present ? key_of(bits) : HIGHEST_KEY, slot));
    }
    barrier();

    // Each merge starts by pairing the slots of two sorted runs from the outside in.
    for (uint run = 1; run <= last_column; run *= 2) {
        for (uint distance = run; distance > 0; distance /= 2) {
            exchange(distance, distance == run ? 2 * run - 1 : distance);
            barrier();
        }
    }

    for (uint slot = gl_LocalInvocationID.x; slot < TILE; slot += WORKGROUP_SIZE) {
        Index row = first_row + Index(slot >> p.row_bits);
        uint column = slot & last_column;
        if (row < p.rows && column < p.extent) {
            Index start = row * Index(p.extent);
            uint origin = origin_of(get(slot)) & last_column;
            if (p.values != 0) {
                KEY bits = KEY_load(p.source, start + Index(origin));
                KEY_store(p.values, start + Index(column), bits);
            }
            if (p.positions != 0) {
                store_bits8(address_of(p.positions, start + Index(column), 8), uint64_t(origin));
            }
        }
    }
}
