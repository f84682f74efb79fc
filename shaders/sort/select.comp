// Finds what sorted rows would hold at some places, without sorting. Each pass counts the next
// `digit_bits` of the keys that start as a sought one does, and the counts give its next digit.
//
// A workgroup takes a row through all passes. If the rows are cut IN_PARTS, a launch does one
// pass instead: every workgroup draws the same conclusion from the row's last `counts`, and adds
// its part to the next, which are zeroed. One more launch, with a part for each row, ends the search.
//
// Once few keys are left in a part they are kept aside, and later passes read only those.

parameters {
    Input source;
    Input places;
    Output found;
    InOut counts;
    InOut searches;
    InOut kept_keys;
    InOut kept_counts;
    uint64_t infinity;
    uint64_t flip;
    Index rows;
    Index extent;
    Index row_stride;
    Index column_stride;
    Index place_stride;  // from row to row
    Index part_length;
    Divisor parts;
    uint place_count;
    uint digit_bits;
    uint pass_number;
    uint spreads_nan;
};

#include "sort/narrowing.glsl"

// A key that gives its bits back, but for a NaN's. The negative zero is below the positive one.
KEY exact_key_of(KEY bits) {
#if FLOATING
    KEY key = bits ^ (bits >= SIGN_BIT ? HIGHEST_KEY : SIGN_BIT) ^ KEY(p.flip);
    return (bits & (SIGN_BIT - 1)) > KEY(p.infinity) ? HIGHEST_KEY : key;
#else
    return key_of(bits);
#endif
}

KEY bits_of(KEY key) {
    KEY ascending = key ^ KEY(p.flip);
#if FLOATING
    KEY quiet_nan = KEY(p.infinity | p.infinity >> 1);
    return key == HIGHEST_KEY ? quiet_nan
                              : ascending ^ (ascending >= SIGN_BIT ? SIGN_BIT : HIGHEST_KEY);
#else
    return ascending;
#endif
}

shared KEY kept_keys[ROOM];
shared uint kept_so_far;
// How many are kept. It is above ROOM until they all fit.
uint kept = ROOM + 1;

void count_source(uint pass, uint64_t elements, int size, bool keeps) {
    KEY known = known_bits(pass);
    bool has_nan = false;
    for (int first = int(gl_LocalInvocationID.x); first < size; first += ITEMS * WORKGROUP_SIZE) {
        KEY keys[ITEMS];
        [[unroll]] for (int item = 0; item < ITEMS; ++item) {
            Index at = min(first + item * WORKGROUP_SIZE, size - 1);
            keys[item] = exact_key_of(KEY_load(elements, at * p.column_stride));
            has_nan = has_nan || (FLOATING != 0 && keys[item] == HIGHEST_KEY);
        }
        for (uint left = leaders; left != 0; left &= left - 1) {
            uint place = findLSB(left);
            KEY prefix = prefixes[place];
            [[unroll]] for (int item = 0; item < ITEMS; ++item) {
                if ((keys[item] & known) == prefix && first + item * WORKGROUP_SIZE < size) {
                    count_key(pass, place, keys[item]);
                    if (keeps) {
                        uint slot = atomicAdd(kept_so_far, 1u);
                        if (slot < ROOM) {
                            kept_keys[slot] = keys[item];
                        }
                    }
                }
            }
        }
    }
    if (has_nan && pass == 0 && p.spreads_nan != 0) {
        atomicOr(counts[cell_count()], 1u);
    }
}

void count_kept(uint pass) {
    for (uint at = gl_LocalInvocationID.x; at < kept; at += WORKGROUP_SIZE) {
        for (uint left = leaders; left != 0; left &= left - 1) {
            if ((kept_keys[at] & known_bits(pass)) == prefixes[findLSB(left)]) {
                count_key(pass, findLSB(left), kept_keys[at]);
            }
        }
    }
}

// The whole workgroup must call this. It ends with a barrier.
void count_part(uint pass, Index row, Index part) {
    for (uint cell = gl_LocalInvocationID.x; cell <= cell_count(); cell += WORKGROUP_SIZE) {
        counts[cell] = 0;
    }
    if (gl_LocalInvocationID.x == 0) {
        kept_so_far = 0;
    }
    barrier();
    bool keeps = kept > ROOM && candidates / uint(p.parts.value) <= ROOM;
    if (kept <= ROOM) {
        count_kept(pass);
    } else {
        Index begin = part * p.part_length;
        Index offset = row * p.row_stride + begin * p.column_stride;
        int size = int(min(p.part_length, p.extent - begin));
        count_source(pass, address_of(p.source, offset, KEY_BYTES), size, keeps);
    }
    barrier();
    kept = keeps ? kept_so_far : kept;
}

void write_found(Index row) {
    uint own = gl_LocalInvocationID.x;
    if (own < p.place_count) {
        KEY_store(p.found, row * Index(p.place_count) + Index(own), bits_of(prefixes[own]));
    }
}

#if IN_PARTS
// `counts` and `searches` have an entry for each pass and row.
Word count_at(uint pass, Index row, uint cell) {
    Index first = (Index(pass) * p.rows + row) * Index(cell_count() + 1);
    return Word(address_of(p.counts, first + Index(cell), 4));
}

uint64_t own_search(uint pass, Index row) {
    Index first = (Index(pass) * p.rows + row) * Index(p.place_count);
    return address_of(p.searches, first + Index(gl_LocalInvocationID.x), 16);
}

void resume(Index row) {
    uint own = gl_LocalInvocationID.x;
    for (uint cell = own; cell <= cell_count(); cell += WORKGROUP_SIZE) {
        counts[cell] = count_at(p.pass_number - 1, row, cell).value;
    }
    if (own < p.place_count) {
        u64vec2 search = load_bits16(own_search(p.pass_number - 1, row));
        prefixes[own] = KEY(search.x);
        rank = unpackUint2x32(search.y).x;
        leader = unpackUint2x32(search.y).y;
    }
    kept = load_bits4(address_of(p.kept_counts, workgroup_index(), 4));
    for (uint at = own; at < kept && kept <= ROOM; at += WORKGROUP_SIZE) {
        kept_keys[at] = KEY_load(p.kept_keys, workgroup_index() * ROOM + Index(at));
    }
    barrier();
}

void suspend(Index row, Index part) {
    uint own = gl_LocalInvocationID.x;
    for (uint cell = own; cell <= cell_count(); cell += WORKGROUP_SIZE) {
        if (counts[cell] != 0) {
            atomicAdd(count_at(p.pass_number, row, cell).value, counts[cell]);
        }
    }
    if (part == 0 && own < p.place_count) {
        u64vec2 search = u64vec2(prefixes[own], packUint2x32(uvec2(rank, leader)));
        store_bits16(own_search(p.pass_number, row), search);
    }
    if (own == 0) {
        store_bits4(address_of(p.kept_counts, workgroup_index(), 4), kept);
    }
    for (uint at = own; at < kept && kept <= ROOM; at += WORKGROUP_SIZE) {
        KEY_store(p.kept_keys, workgroup_index() * ROOM + Index(at), kept_keys[at]);
    }
}
#endif

void main() {
    Index row = workgroup_index();
    Index part = split_off(row, p.parts);
    if (row >= p.rows) {
        return;
    }
    Index own_place = Index(min(gl_LocalInvocationID.x, p.place_count - 1));
    start_search(uint(load_bits8(address_of(p.places, row * p.place_stride + own_place, 8))));
#if IN_PARTS
    if (p.pass_number > 0) {
        resume(row);
        narrow(p.pass_number - 1);
    }
    if (p.pass_number * p.digit_bits < KEY_WIDTH) {
        count_part(p.pass_number, row, part);
        suspend(row, part);
        return;
    }
#else
    for (uint pass = 0; pass * p.digit_bits < KEY_WIDTH; ++pass) {
        count_part(pass, row, part);
        narrow(pass);
    }
#endif
    write_found(row);
}
