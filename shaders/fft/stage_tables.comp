// The tables for a tile of `rows` rows, an entry of each to an invocation.
//
// `places[j]` is the digit-reversed row at which input j starts. The stage that joins transforms
// of `span` rows finds the twiddle for row k of its transform r at `twiddles[r * span + k]`, so
// neighbouring butterflies read neighbouring entries.

#include "fft/radices.glsl"
#include "fft/roots.glsl"

parameters {
    Output twiddles;
    Output places;
    uint64_t unit;
    uint unit_rest;
    uint rows;
    uint radices;
};

void main() {
    if (invocation_index() >= Index(p.rows)) {
        return;
    }
    uint at = uint(invocation_index());
    uint radices = p.radices;
    uint place = 0;
    uint power = 0;
    for (uint span = 1; span < p.rows;) {
        uint radix = take_radix(radices);
        uint later = p.rows / (span * radix);
        place += at / later % radix * span;
        if (at >= span && at < span * radix) {
            power = (at / span) * (at % span) * later;
        }
        span *= radix;
    }
    T_store(p.twiddles, Index(at), root_of_unity(power, p.unit, p.unit_rest));
    store_bits4(address_of(p.places, Index(at), 4), place);
}
