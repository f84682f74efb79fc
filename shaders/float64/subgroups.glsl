// Subgroup operations on doubles. They move pairs of words, since moving a 64-bit integer is an
// optional feature.

#define DEFINE_SHUFFLE(name, shuffle)                                                              \
    double name(const double x, const uint lane) {                                                 \
        return packDouble2x32(shuffle(unpackDouble2x32(x), lane));                                 \
    }
DEFINE_SHUFFLE(soft_shuffle, subgroupShuffle)
DEFINE_SHUFFLE(soft_shuffle_xor, subgroupShuffleXor)
DEFINE_SHUFFLE(soft_shuffle_up, subgroupShuffleUp)
DEFINE_SHUFFLE(soft_shuffle_down, subgroupShuffleDown)

double soft_broadcast_first(const double x) {
    return packDouble2x32(subgroupBroadcastFirst(unpackDouble2x32(x)));
}

// Joins the values of the first `count` active invocations, in their order.
#define DEFINE_FOLD(name, identity, joined)                                                        \
    double fold_##name(const double x, const uint count) {                                         \
        double total = identity;                                                                   \
        uvec4 waiting = subgroupBallot(true);                                                      \
        for (uint turn = 0u, turns = subgroupBallotBitCount(waiting); turn < turns; ++turn) {      \
            uint lane = subgroupBallotFindLSB(waiting);                                            \
            waiting[lane >> 5] ^= 1u << (lane & 31u);                                              \
            double term = subgroupShuffle(x, lane);                                                \
            total = mix(total, mix(joined, term, turn == 0u), turn < count);                       \
        }                                                                                          \
        return total;                                                                              \
    }                                                                                              \
    double soft_reduce_##name(const double x) { return fold_##name(x, ~0u); }                      \
    double soft_inclusive_##name(const double x) {                                                 \
        return fold_##name(x, subgroupBallotInclusiveBitCount(subgroupBallot(true)));              \
    }                                                                                              \
    double soft_exclusive_##name(const double x) {                                                 \
        return fold_##name(x, subgroupBallotExclusiveBitCount(subgroupBallot(true)));              \
    }
DEFINE_FOLD(add, 0.0lf, total + term)
DEFINE_FOLD(multiply, 1.0lf, total * term)
DEFINE_FOLD(min, uint64BitsToDouble(INFINITY_BITS), min(total, term))
DEFINE_FOLD(max, -uint64BitsToDouble(INFINITY_BITS), max(total, term))
