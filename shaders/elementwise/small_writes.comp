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
    uint count;
    uint item_bytes;  // 4 or 8
    WRITES
};

layout(buffer_reference, std430, buffer_reference_align = 4) coherent buffer SharedWord { uint value; };

const int IN_FLIGHT = 8;

uvec2 load_item(uint64_t address) {
    return uvec2(SharedWord(address).value, SharedWord(address + p.item_bytes - 4).value);
}

uint64_t address_in(uint64_t base, Index outer_stride, Index inner_stride, int at, int row_length) {
    int row = int(uint(at) / uint(row_length));
    return address_of(base, row * outer_stride + (at - row * row_length) * inner_stride, int(p.item_bytes));
}

void main() {
    for (uint which = 0; which < p.count; ++which) {
        uint64_t target = p.writes[which].target;
        uint64_t source = p.writes[which].source;
        int count = p.writes[which].count;
        bool fills = p.writes[which].row_length < 0;
        int row_length = abs(p.writes[which].row_length);
        for (int first = int(gl_LocalInvocationID.x); first < count; first += IN_FLIGHT * WORKGROUP_SIZE) {
            uvec2 items[IN_FLIGHT];
            [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
                // A fill has no source, and some drivers load even in a branch that is not taken.
                items[turn] = load_item(address_in(
                    fills ? target : source, p.writes[which].source_strides[0],
                    p.writes[which].source_strides[1], min(first + turn * WORKGROUP_SIZE, count - 1),
                    row_length));
            }
            [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
                int at = first + turn * WORKGROUP_SIZE;
                uvec2 item = fills ? unpackUint2x32(source) : items[turn];
                uint64_t address = address_in(target, p.writes[which].target_strides[0],
                                              p.writes[which].target_strides[1], at, row_length);
                if (at < count) {
                    SharedWord(address + p.item_bytes - 4).value = item.y;
                    SharedWord(address).value = item.x;
                }
            }
        }
        memoryBarrierBuffer();
        barrier();
    }
}
