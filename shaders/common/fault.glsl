// Tells the host that a check has failed, such as that of an index. Reading what the kernel wrote
// then raises the error: see native/storage/verdict.h.

void report_fault(Fault fault, int64_t index, int64_t extent) {
    // Each replay of a recording has a slot of its own, so an odd address is where to find that.
    // Lavapipe 26 loads from a uniform address even in a branch that is not taken.
    uint64_t pointed_to = load_bits8(fault & ~1ul);
    uint64_t slot = (fault & 1ul) == 0ul ? fault : pointed_to;
    store_bits8(slot + 8, uint64_t(index));
    store_bits8(slot + 16, uint64_t(extent));
    store_bits8(slot, 1ul);
}
