// Scans each row of a fused source; `inner` is 1. A workgroup takes one part of one or more rows.
// The `lanes` invocations of a row, a power of two, go through their part in tiles of QUADS runs,
// and a run holds a quad for each lane.
//
// Elements make quads, quads make groups of FAN, those make larger groups up to the tile, and tiles
// make the part. Each is scanned in order, and an element is joined with what precedes it in each,
// from the smallest outward. The last result of a group is therefore exactly the total that the
// next group starts from. Rounding keeps order, so no sum moves against the sign of its term.

#include "scan/parameters.glsl"

const uint FAN = 8;
const uint SLOTS = QUADS * WORKGROUP_SIZE;

// A slot for each quad of a tile, row by row. The gaps spread a group's slots over the banks.
shared Partial totals[SLOTS + SLOTS / 32];
#define TOTAL(slot) totals[(slot) + (slot) / 32]

// Leaves in the last slot of each quad or group the scan up to there within the next larger group.
// A larger group thus overwrites only the last slot of a smaller one, which precedes nothing in it.
// The whole workgroup must call this. Between two barriers no slot has two users.
void scan_groups(uint row_slots) {
    for (uint member = 1; member < row_slots; member *= FAN) {
        barrier();
        uint group = min(member * FAN, row_slots);
        uint first = gl_LocalInvocationID.x * group;
        if (first < SLOTS) {
            // All loads come before the stores, so that they are in flight together.
            Partial running[FAN];
            [[unroll]] for (uint at = 0; at < FAN; ++at) {
                running[at] = TOTAL(first + min((at + 1) * member, group) - 1);
            }
            [[unroll]] for (uint at = 1; at < FAN; ++at) {
                running[at] = join(running[at - 1], running[at]);
                if (at * member < group) {
                    TOTAL(first + (at + 1) * member - 1) = running[at];
                }
            }
        }
    }
    barrier();
}

void prepend(Partial earlier, inout Partial values[4]) {
    [[unroll]] for (int item = 0; item < 4; ++item) {
        values[item] = join(earlier, values[item]);
    }
}

void main() {
    uint own = gl_LocalInvocationID.x;
    uint lanes = uint(p.lanes.value);
    uint lane = own & (lanes - 1);
    Index row_group = workgroup_index();
    Index split = split_off(row_group, p.splits);
    Index row = quotient(row_group * WORKGROUP_SIZE + Index(own), p.lanes);
    // Invocations without a row go through the motions on the first, for the barriers' sake.
    bool has_row = row < p.outer;
    row = has_row ? row : 0;
    Index part = row * p.splits.value + split;
    Index result_row = row * (p.extent + p.leading) + p.leading;
    uint first_slot = QUADS * (own - lane);
    // A row with one lane is a single tile. Taken in order, it rounds as in NumPy.
    bool in_order = lanes == 1;
    uint row_slots = in_order ? 1 : QUADS * lanes;

    Carry carry = load_carry(true, split, part);
    Partial earlier_tiles = carry.before;  // unused in the first tile
    Index begin = split * p.split_length;
    Index end = min(begin + p.split_length, p.extent);
    int run_length = 4 * int(lanes);
    for (Index tile = begin; tile < end; tile += QUADS * run_length) {
        Partial values[QUADS][4];
        int counts[QUADS];
        [[unroll]] for (int run = 0; run < QUADS; ++run) {
            Index column = tile + run * run_length + 4 * Index(lane);
            counts[run] = int(clamp(end - column, Index(0), Index(4)));
            Index at = row * p.extent + (column < end ? column : tile);
            values[run] = fetch_partials(at, counts[run]);
        }
        [[unroll]] for (int run = 0; run < QUADS; ++run) {
            if (run > 0 && in_order) {
                values[run][0] = join(values[max(run - 1, 0)][3], values[run][0]);
            }
            [[unroll]] for (int item = 1; item < 4; ++item) {
                values[run][item] = join(values[run][item - 1], values[run][item]);
            }
            TOTAL(first_slot + run * lanes + lane) = values[run][3];
        }
        scan_groups(row_slots);

        if (p.result != 0 && has_row) {
            for (uint member = 1; member < row_slots; member *= FAN) {
                [[unroll]] for (int run = 0; run < QUADS; ++run) {
                    uint start = (run * lanes + lane) & ~(member - 1);
                    if ((start & (member * FAN - 1)) != 0) {
                        prepend(TOTAL(first_slot + start - 1), values[run]);
                    }
                }
            }
            [[unroll]] for (int run = 0; run < QUADS; ++run) {
                if (tile > begin) {
                    prepend(earlier_tiles, values[run]);
                }
                [[unroll]] for (int item = 0; item < 4; ++item) {
                    values[run][item] = carried(carry, values[run][item]);
                }
                Index column = tile + run * run_length + 4 * Index(lane);
                store_results(result_row + column, counts[run], values[run]);
            }
        }
        Partial total = TOTAL(first_slot + QUADS * lanes - 1);
        earlier_tiles = tile > begin ? join(earlier_tiles, total) : total;
        barrier();
    }
    if (has_row && lane == 0) {
        // The last part's total takes in values past the row's end, but nothing depends on it.
        if (p.result == 0) {
            store_total(part, earlier_tiles);
        } else if (split == 0 && p.leading != 0) {
            RESULT_store(p.result, result_row - 1, INITIAL);
        }
    }
}
