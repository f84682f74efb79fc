// Nothing but copies, for a probe of the memory's rate. A workgroup copies one of BLOCKS blocks
// from the first half of the memory to the second, and later workgroups copy the same again.

parameters {
    InOut memory;
    float half_;
};

void main() {
    const Index BLOCK_RUNS = RUNS * WORKGROUP_SIZE;
    Index first = workgroup_index() % BLOCKS * BLOCK_RUNS + Index(gl_LocalInvocationID.x);
    uvec4 runs[RUNS];
    [[unroll]] for (int run = 0; run < RUNS; ++run) {
        runs[run] = Words4(address_of(p.memory, first + run * WORKGROUP_SIZE, 16)).value;
    }
    first += BLOCKS * BLOCK_RUNS;
    [[unroll]] for (int run = 0; run < RUNS; ++run) {
        Words4(address_of(p.memory, first + run * WORKGROUP_SIZE, 16)).value = runs[run];
    }
}
