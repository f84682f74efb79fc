// Fills with NaN each line that prefilter.comp has marked, as a recursion over all of it would.
// The lines lie along the middle axis of a C-ordered (outer, extent, inner), and an invocation has
// SEGMENT samples of one.

#include "math/bits.glsl"

parameters {
    InOut result;
    Input spoiled;
    Index outer;
    Index extent;
    Divisor inner;
    Divisor segments;
};

void main() {
    Index block = invocation_index();
    Index column = split_off(block, p.inner);
    Index first = split_off(block, p.segments) * SEGMENT;
    if (block >= p.outer) {
        return;
    }
    if (load_bits8(address_of(p.spoiled, block * p.inner.value + column, 8)) != 0ul) {
        R not_a_number = R(uintBitsToFloat(NAN_BITS(float)));
        for (int step = 0; step < min(p.extent - first, Index(SEGMENT)); ++step) {
            Index at = (block * p.extent + first + step) * p.inner.value + column;
            R_store(p.result, at, not_a_number);
        }
    }
}
