// Element offsets that come from index arrays.

// Stands for an index out of bounds. It outweighs any sum of real offsets, and 64 of it still fit.
const int64_t NO_OFFSET = -(1l << 56);

bool is_real_offset(int64_t offset) { return offset > NO_OFFSET / 2; }
