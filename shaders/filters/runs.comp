// Starts the forest of components.comp from a fused mask, an element to an invocation. If
// neighbours in a row are linked, each element points to the first of its run within the workgroup.

parameters {
    Output parents;
    int links_rows;
    Divisor width;
};

shared uint gaps[WORKGROUP_SIZE / 32];

void main() {
    Index at = invocation_index();
    int own = int(gl_LocalInvocationID.x);
    bool exists = is_below(at, p.fused_count);
    bool is_set = fetch(exists ? at : 0) && exists;
    if (own < WORKGROUP_SIZE / 32) {
        gaps[own] = 0u;
    }
    barrier();
    if (!is_set) {
        atomicOr(gaps[own / 32], 1u << (own % 32));
    }
    barrier();
    if (!exists) {
        return;
    }
    int last_gap = -1;
    [[unroll]] for (int word = 0; word < WORKGROUP_SIZE / 32; ++word) {
        uint earlier = word < own / 32 ? ~0u : word == own / 32 ? (1u << (own % 32)) - 1u : 0u;
        uint found = gaps[word] & earlier;
        last_gap = found != 0u ? 32 * word + findMSB(found) : last_gap;
    }
    Index row = at;
    Index back = p.links_rows == 0 ? 0 : min(split_off(row, p.width), Index(own - last_gap - 1));
    store_bits4(address_of(p.parents, at + 1, 4), is_set ? uint(at + 1 - back) : ~0u);
    if (at == 0) {
        store_bits4(p.parents, 0u);
    }
}
