// Tells the host of an index out of bounds. It raises IndexError at its next wait.

void report_index_fault(Fault fault, int64_t index, int64_t extent) {
    store_bits8(fault + 8, uint64_t(index));
    store_bits8(fault + 16, uint64_t(extent));
    store_bits8(fault, 1ul);
}
