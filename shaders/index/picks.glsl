// Reads the contiguous `indices`, of the dtype PICK. Each, with `bias` added, picks one of `extent`
// rows, and counts from the end if it is negative.

int64_t index_at(Index at) {
    PICK pick = PICK_load(p.indices, at);
    return FROM_PICK + p.bias;
}

int64_t row_of(int64_t index) { return index < 0 ? index + p.extent : index; }

bool is_in_bounds(int64_t row) { return uint64_t(row) < uint64_t(p.extent); }
