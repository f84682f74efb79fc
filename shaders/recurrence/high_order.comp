// A filter of any order, for the times from `begin` to `end`. A workgroup takes one signal of
// (outer, time, inner), and an invocation one time of each block of them.
//
// An output adds its terms from the oldest to the newest, as transposed direct form II does. Those
// from earlier blocks are added side by side, and then the block's outputs become known one by
// one. The times after the last sample give the final state.

parameters {
    Input x;
    Input coefficients;  // b, and then a without its leading one
    Input initial;
    InOut y;
    InOut final;
    Index x_strides[3];
    Index samples;
    Index order;
    Index begin;
    Index end;
    Divisor inner;
};

#include "recurrence/arithmetic.glsl"

layout(buffer_reference, std430, buffer_reference_align = T_BYTES) coherent buffer Exchanged {
    T_BITS bits;
};

// Lavapipe 22.3 counts a loop's turns.
const int UNROLLED = 8;

shared T inputs[WORKGROUP_SIZE];
shared T outputs[WORKGROUP_SIZE];

T with_term(T sum, Index lag, T x, T y) {
    T fed = times(T_load(p.coefficients, lag), x);
    return sum + fed - times(T_load(p.coefficients, p.order + lag), y);
}

void main() {
    int own = int(gl_LocalInvocationID.x);
    Index line = workgroup_index();
    Index outer = line;
    Index inner = split_off(outer, p.inner);
    uint64_t x = address_of(p.x, outer * p.x_strides[0] + inner * p.x_strides[2], T_BYTES);
    uint64_t y = address_of(p.y, outer * p.samples * p.inner.value + inner, T_BYTES);

    for (Index block = p.begin; block < p.end; block += WORKGROUP_SIZE) {
        Index time = block + own;
        T sum = T(0);
        if (p.initial != 0ul && time < p.order) {
            sum = T_load(p.initial, line * p.order + time);
        }
        Index known = min(block, p.samples);
        for (Index run = max(block - p.order, Index(0)); run < known; run += UNROLLED) {
            [[unroll]] for (int step = 0; step < UNROLLED; ++step) {
                Index past = min(run + step, known - 1);
                T fed = T_load(x, past * p.x_strides[1]);
                T fed_back = T_decode(Exchanged(address_of(y, past * p.inner.value, T_BYTES)).bits);
                T next = with_term(sum, min(time - past, p.order), fed, fed_back);
                sum = run + step < known && time - past <= p.order ? next : sum;
            }
        }

        int count = int(clamp(p.samples - block, Index(0), Index(WORKGROUP_SIZE)));
        T own_input = T_load(x, min(time, p.samples - 1) * p.x_strides[1]);
        T newest = times(T_load(p.coefficients, 0), own_input);
        inputs[own] = own_input;
        for (int step = 0; step < count; ++step) {
            if (own == step) {
                sum += newest;
                outputs[own] = sum;
            }
            barrier();
            if (own > step && own - step <= p.order) {
                sum = with_term(sum, own - step, inputs[step], outputs[step]);
            }
        }

        if (time < p.samples) {
            Exchanged(address_of(y, time * p.inner.value, T_BYTES)).bits = T_encode(sum);
        } else if (p.final != 0ul && time < p.end) {
            T_store(p.final, line * p.order + (time - p.samples), sum);
        }
        memoryBarrierBuffer();
        barrier();
    }
}
