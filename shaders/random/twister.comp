// The Mersenne Twister's sequence (Matsumoto and Nishimura, 1998), before tempering. A workgroup
// writes one lane of `lane_words` words, the first 624 of which are its row of `keys`.

parameters {
    Input keys;
    Output words;
    Index lane_words;
    Index count;
};

const int KEY_WORDS = 624;
// A word depends on the one this far before it, and on two of the block before.
const int LAG = 227;

shared uint blocks[2][KEY_WORDS];

uint twist(uint word, uint next) {
    uint joined = (word & 0x80000000u) | (next & 0x7FFFFFFFu);
    return (joined >> 1) ^ ((next & 1u) * 0x9908B0DFu);
}

void main() {
    int own = int(gl_LocalInvocationID.x);
    Index start = workgroup_index() * p.lane_words;
    Index end = min(start + p.lane_words, p.count);
    if (start >= end) {
        return;
    }
    for (int at = own; at < KEY_WORDS; at += WORKGROUP_SIZE) {
        blocks[0][at] = load_bits4(address_of(p.keys, workgroup_index() * KEY_WORDS + at, 4));
    }
    for (int side = 0; start < end; start += KEY_WORDS, side ^= 1) {
        barrier();
        // Each invocation follows whole chains, so that a block takes one barrier.
        [[unroll]] for (int turn = 0; turn * WORKGROUP_SIZE < LAG; ++turn) {
            int chain = turn * WORKGROUP_SIZE + own;
            uint made = blocks[side][min(chain + KEY_WORDS - LAG, KEY_WORDS - 1)];
            [[unroll]] for (int link = 0; link < 3; ++link) {
                int at = chain + link * LAG;
                if (chain < LAG && at < KEY_WORDS) {
                    uint word = blocks[side][at];
                    uint next = blocks[side][min(at + 1, KEY_WORDS - 1)];
                    if (link == 2 && at == KEY_WORDS - 1) {
                        next = blocks[side][KEY_WORDS - LAG] ^
                               twist(blocks[side][0], blocks[side][1]);
                    }
                    made ^= twist(word, next);
                    blocks[side ^ 1][at] = made;
                    if (start + at < end) {
                        store_bits4(address_of(p.words, start + at, 4), word);
                    }
                }
            }
        }
    }
}
