// An FIR filter between upsampling and downsampling, along the middle axis of (outer, time, inner).
// An invocation computes one output, from the taps of its phase that meet samples. A launch takes
// the lags from `first_lag` to `end_lag`, and adds to the result unless it is the first.

parameters {
    Input x;
    Input taps;
    InOut y;
    Index x_strides[3];
    Index tap_stride;
    Index samples;
    Index tap_count;
    Index count;
    Index skipped;
    Index down;
    Index first_lag;
    Index end_lag;
    Index reach;  // beyond every upsampled time
    Divisor up;
    Divisor outputs;
    Divisor inner;
};

#include "linalg/scalar.glsl"

void main() {
    Index at = invocation_index();
    if (at >= p.count) {
        return;
    }
    Index outer = at;
    Index inner = split_off(outer, p.inner);
    Index newest = (p.skipped + split_off(outer, p.outputs)) * p.down;
    Index phase = split_off(newest, p.up);
    Index line = outer * p.x_strides[0] + inner * p.x_strides[2];
    Index lags = quotient(p.tap_count - 1 - phase + p.up.value, p.up);
    Index end = min(min(p.end_lag, lags), newest + 1);
    T sum = ZERO;
    for (Index lag = max(p.first_lag, newest + 1 - p.samples); lag < end; ++lag) {
        T tap = T_load(p.taps, (phase + lag * p.up.value) * p.tap_stride);
        sum = add_product(sum, T_load(p.x, line + (newest - lag) * p.x_strides[1]), tap);
    }
    T_store(p.y, at, p.first_lag == 0 ? sum : T_load(p.y, at) + sum);
}
