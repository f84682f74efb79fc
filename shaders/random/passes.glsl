// Runs a sampler over `units` units. Without REJECTS each unit is one sample. Otherwise the pass
// with MARKS sets a bit of `masks` where an accepted attempt begins, and the other, which gets the
// running totals of those bits, writes the first `wanted` of them side by side.

// The fields of `report`. STOP starts large, and becomes the first attempt that is left undecided.
const int STOP = 0;
const int USED = 1;
const int ACCEPTED = 2;

uint64_t field(int name) { return address_of(p.report, name, 4); }

#if MARKS
// An invocation walks the 32 units of one mask. If attempts differ in length it begins a mask
// earlier, which may be in the middle of one. Such a walk falls in with the true one at their first
// common start, and 32 units pass without one with a chance below 1e-20.
void main() {
    Index first = 32 * invocation_index();
    if (first >= p.units) {
        return;
    }
    uint mask = 0u;
    Index at = LONGEST > 1 ? max(first - 32, 0) : first;
    while (at < first + 32) {
        Attempt made = attempt(at);
        if (at >= first) {
            mask |= uint(made.accepted) << uint(at - first);
            if (made.doubtful) {
                atomicMin(Word(field(STOP)).value, uint(at));
            }
        }
        at += made.units;
    }
    store_bits4(address_of(p.masks, first / 32, 4), mask);
    if (first + 32 == p.units) {
        atomicMin(Word(field(STOP)).value, uint(at));
    }
}
#elif REJECTS
// The mask's bits from this unit on.
uint marks_from(Index at) { return load_bits4(address_of(p.masks, at / 32, 4)) >> uint(at & 31); }

Index total_at(Index at) { return Index(load_bits4(address_of(p.totals, at / 32, 4))); }

Index accepted_before(Index at) { return total_at(at) - bitCount(marks_from(at)); }

void write_report(Index used, Index accepted) {
    store_bits4(field(USED), uint(used));
    store_bits4(field(ACCEPTED), uint(accepted));
}

void main() {
    Index at = invocation_index();
    Index stop = Index(load_bits4(field(STOP)));
    if (at == 0) {
        Index accepted = stop < p.units ? accepted_before(stop) : total_at(p.units - 1);
        if (accepted < p.wanted) {
            write_report(stop, accepted);
        }
    }
    if (at >= min(stop, p.units) || (marks_from(at) & 1u) == 0u) {
        return;
    }
    Index rank = accepted_before(at);
    if (rank < p.wanted) {
        Attempt made = attempt(at);
        [[unroll]] for (int value = 0; value < YIELD; ++value) {
            T_store(p.result, YIELD * rank + value, made.values[value]);
        }
        if (rank == p.wanted - 1) {
            write_report(at + made.units, p.wanted);
        }
    }
}
#else
void main() {
    Index at = invocation_index();
    if (at < p.wanted) {
        T_store(p.result, at, attempt(at).values[0]);
    }
}
#endif
