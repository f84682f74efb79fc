// Jumps Mersenne Twisters ahead. A later key is the exclusive or of windows of the sequence from an
// earlier one, at the powers that a jump polynomial has. An invocation adds `part_terms` of those
// to one word of `keys`, which must start as zeros.

parameters {
    Input sequences;
    Input terms;
    InOut keys;
    Index count;  // of the words in `keys`
    Index sequence_words;
    Index term_count;
    Index part_terms;
    Divisor parts;
};

const int KEY_WORDS = 624;

void main() {
    Index group = workgroup_index();
    Index first = split_off(group, p.parts) * p.part_terms;
    Index at = group * WORKGROUP_SIZE + Index(gl_LocalInvocationID.x);
    if (at >= p.count) {
        return;
    }
    Index start = at / KEY_WORDS * p.sequence_words + at % KEY_WORDS;
    uint sum = 0u;
    for (Index term = first; term < min(first + p.part_terms, p.term_count); ++term) {
        Index power = Index(load_bits4(address_of(p.terms, term, 4)));
        sum ^= load_bits4(address_of(p.sequences, start + power, 4));
    }
    atomicXor(Word(address_of(p.keys, at, 4)).value, sum);
}
