// Merges the patterns of two CSR matrices whose rows are sorted. An invocation takes one entry of
// its `own` matrix, however long the row, and looks for it in the same row of the `other`.
//
// Stage 0 marks the right matrix's entries that the left lacks, after a leading zero. `before` is
// the running sum of those marks. Stage 1 writes the places of the left's entries, and stage 2
// those of the marked ones. Whatever the index arrays hold, every access stays in bounds.

parameters {
    Input own;
    Input own_pointers;
    Input other;
    Input other_pointers;
    Input before;
    Output marks;
    InOut indices;
    InOut in_left;
    InOut in_right;
    Index own_count;
    Index other_count;
    Index rows;
    Index total;
    uint stage;
};

Index row_of(Index entry) {
    Index row = 0;
    for (Index left = p.rows; left > 1; left -= left >> 1) {
        Index middle = row + (left >> 1);
        row = PLACE_load(p.own_pointers, middle) <= entry ? middle : row;
    }
    return row;
}

Index other_pointer(Index row) {
    return clamp(Index(PLACE_load(p.other_pointers, row)), Index(0), p.other_count);
}

void main() {
    Index entry = invocation_index();
    if (entry >= p.own_count) {
        return;
    }
    if (p.stage == 2 && PLACE_load(p.before, entry) == PLACE_load(p.before, entry + 1)) {
        return;
    }
    PLACE column = PLACE_load(p.own, entry);
    Index row = row_of(entry);
    Index place = other_pointer(row);
    Index end = other_pointer(row + 1);
    for (Index high = end; place < high;) {
        Index middle = place + ((high - place) >> 1);
        bool is_earlier = PLACE_load(p.other, middle) < column;
        place = is_earlier ? middle + 1 : place;
        high = is_earlier ? high : middle;
    }
    bool is_found = place < end && PLACE_load(p.other, min(place, p.other_count - 1)) == column;

    if (p.stage == 0) {
        PLACE_store(p.marks, entry + 1, PLACE(is_found ? 0 : 1));
        if (entry == 0) {
            PLACE_store(p.marks, 0, PLACE(0));
        }
        return;
    }
    bool is_left = p.stage == 1;
    Index slot = (is_left ? entry : place) + Index(PLACE_load(p.before, is_left ? place : entry));
    if (is_below(slot, p.total)) {
        PLACE_store(p.indices, slot, column);
        PLACE_store(p.in_left, slot, PLACE(is_left ? entry : Index(-1)));
        PLACE_store(p.in_right, slot, PLACE(!is_left ? entry : is_found ? place : Index(-1)));
    }
}
