// Copies and fills a few small parts of an array, such as the edges of a grid, one after another.
// It is a single workgroup, so each write can read what the earlier ones wrote. No write overlaps
// its own source. native/graph/edits.cpp packs the parameters.

struct Write {
    InOut target;
    Input source;    // or the bits of a fill
    int count;
    int row_length;  // negated for a fill
    Index target_strides[2];
    Index source_strides[2];
};

// No field that Python could pass has this type.
#define WRITES Write writes[6];

parameters {
    int64_t count;
    WRITES
};

layout(buffer_reference, std430, buffer_reference_align = ITEM_BYTES) coherent buffer SharedItem { ITEM value; };

const int IN_FLIGHT = WORKGROUP_SIZE > 128 ? 2 : 8;

SharedItem item_of(uint64_t base, Index outer_stride, Index inner_stride, int at, int row_length) {
    int row = int(uint(at) / uint(row_length));
    return SharedItem(address_of(base, row * outer_stride + (at - row * row_length) * inner_stride, ITEM_BYTES));
}

void main() {
    for (int which = 0; which < p.count; ++which) {
        uint64_t target = p.writes[which].target;
        uint64_t source = p.writes[which].source;
        int count = p.writes[which].count;
        bool fills = p.writes[which].row_length < 0;
        int row_length = abs(p.writes[which].row_length);
        for (int first = int(gl_LocalInvocationID.x); first < count; first += IN_FLIGHT * WORKGROUP_SIZE) {
            ITEM items[IN_FLIGHT];
            [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
                int at = min(first + turn * WORKGROUP_SIZE, count - 1);
                // A fill has no source, and some drivers load even in a branch that is not taken.
                SharedItem item = item_of(fills ? target : source, p.writes[which].source_strides[0],
                                          p.writes[which].source_strides[1], at, row_length);
                items[turn] = fills ? ITEM(source) : item.value;
            }
            [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
                int at = first + turn * WORKGROUP_SIZE;
                if (at < count) {
                    item_of(target, p.writes[which].target_strides[0], p.writes[which].target_strides[1],
                            at, row_length).value = items[turn];
                }
            }
        }
        groupMemoryBarrier();
        barrier();
    }
}
