// Finds connected components by union and find, an element to an invocation.
//
// Element i is node i + 1 of a forest in `parents`, or has ABSENT there. Node 0 stands for all
// `seeds`. A parent is never higher than its child and only ever falls, so a stale one is still an
// ancestor, and each root ends up as the lowest node of its component whatever the order of the
// work.
//
// A launch that `unites` follows the `links`, each a step back along every axis. The next points
// all nodes to their roots. An invocation that runs out of steps sets `unfinished`, and both are
// repeated.

parameters {
    InOut parents;
    InOut unfinished;
    Input seeds;
    Input links;
    Index count;
    int link_count;
    int links_rows;
    int unites;
    int steps;
    Divisor extents[RANK];
};

layout(buffer_reference, std430, buffer_reference_align = 4) coherent buffer Node { uint parent; };

const uint ABSENT = ~0u;
const int LAST = RANK - 1;

int steps_left;

Node node_at(uint node) { return Node(address_of(p.parents, Index(node), 4)); }

bool is_set(Index at) { return node_at(uint(at + 1)).parent != ABSENT; }

// On the way each node is pointed to its grandparent.
uint root_of(uint node) {
    uint parent = node_at(node).parent;
    for (; parent != node && steps_left > 0; --steps_left) {
        uint grandparent = node_at(parent).parent;
        if (grandparent != parent) {
            atomicMin(node_at(node).parent, grandparent);
        }
        node = parent;
        parent = grandparent;
    }
    return node;
}

void unite(uint a, uint b) {
    for (; steps_left > 0; --steps_left) {
        a = root_of(a);
        b = root_of(b);
        uint higher = max(a, b);
        b = min(a, b);
        if (higher == b) {
            return;
        }
        a = atomicCompSwap(node_at(higher).parent, higher, b);
        if (a == higher) {
            return;
        }
    }
}

void follow_links(Index at) {
    Index position[RANK];
    Index rest = at;
    [[unroll]] for (int axis = LAST; axis >= 0; --axis) {
        position[axis] = split_off(rest, p.extents[axis]);
    }
    bool continues_run = p.links_rows != 0 && position[LAST] > 0 && is_set(at - 1);
    if (continues_run && gl_LocalInvocationID.x == 0) {
        unite(uint(at + 1), uint(at));
    }
    bool is_seed = p.seeds != 0ul && FLAG_load(p.seeds, at);
    if (is_seed && !(continues_run && FLAG_load(p.seeds, at - 1))) {
        unite(uint(at + 1), 0u);
    }
    for (int link = 0; link < p.link_count; ++link) {
        bool is_inside = true;
        Index other = 0;
        Index moved;
        [[unroll]] for (int axis = 0; axis < RANK; ++axis) {
            moved = position[axis] + int(load_bits4(address_of(p.links, link * RANK + axis, 4)));
            is_inside = is_inside && is_below(moved, p.extents[axis].value);
            other = other * p.extents[axis].value + moved;
        }
        // Where two runs go side by side, their first link does for all.
        if (is_inside && is_set(other) && !(continues_run && moved > 0 && is_set(other - 1))) {
            unite(uint(at + 1), uint(other + 1));
        }
    }
}

void main() {
    Index at = invocation_index();
    if (!is_below(at, p.count) || !is_set(at)) {
        return;
    }
    steps_left = p.steps;
    if (p.unites != 0) {
        follow_links(at);
    } else {
        uint root = root_of(uint(at + 1));
        if (root < node_at(uint(at + 1)).parent) {
            atomicMin(node_at(uint(at + 1)).parent, root);
        }
    }
    if (steps_left <= 0) {
        atomicOr(Word(p.unfinished).value, 1u);
    }
}
