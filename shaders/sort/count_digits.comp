// Counts how often each digit occurs in a workgroup's part of a row.

parameters {
    Input source;
    Output counts;
    uint64_t infinity;
    uint64_t flip;
    Index rows;
    Index extent;
    Index part_length;
    Divisor parts;
    uint shift;
};

#include "sort/radix.glsl"

// Neighbouring invocations count in different copies, so that a common digit is not a bottleneck.
const uint COPIES = 8;
// This many loads are in flight together.
const int BATCH = 16;

shared uint histogram[DIGITS * COPIES];

void main() {
    Index row = workgroup_index();
    Index part = split_off(row, p.parts);
    if (row >= p.rows) {
        return;
    }
    uint own = gl_LocalInvocationID.x;
    for (uint at = own; at < DIGITS * COPIES; at += WORKGROUP_SIZE) {
        histogram[at] = 0;
    }
    barrier();

    Index begin = part * p.part_length;
    uint64_t elements = address_of(p.source, row * p.extent + begin, KEY_BYTES);
    int count = int(min(p.part_length, p.extent - begin));
    int at = int(own);
    for (; at + (BATCH - 1) * WORKGROUP_SIZE < count; at += BATCH * WORKGROUP_SIZE) {
        uint64_t first = address_of(elements, at, KEY_BYTES);
        KEY bits[BATCH];
        [[unroll]] for (int item = 0; item < BATCH; ++item) {
            bits[item] = KEY_load(first, item * WORKGROUP_SIZE);
        }
        [[unroll]] for (int item = 0; item < BATCH; ++item) {
            atomicAdd(histogram[digit_of(bits[item]) * COPIES + own % COPIES], 1u);
        }
    }
    for (; at < count; at += WORKGROUP_SIZE) {
        atomicAdd(histogram[digit_of(KEY_load(elements, at)) * COPIES + own % COPIES], 1u);
    }
    barrier();

    for (uint digit = own; digit < DIGITS; digit += WORKGROUP_SIZE) {
        uint total = 0;
        [[unroll]] for (uint copy = 0; copy < COPIES; ++copy) {
            total += histogram[digit * COPIES + (copy + own / 4) % COPIES];
        }
        store_bits4(address_of(p.counts, table_index(row, digit, part), 4), total);
    }
}
