// Correlates each line with a vector of weights. lines.glsl describes the layout.
//
// The terms come in SciPy's order, on which truncated results depend. If an odd number of weights
// is symmetric or antisymmetric, the middle one is first, and then the elements that share a weight
// are paired from the outside in. Otherwise the last is first, and the others follow in order.

parameters {
#include "filters/line_fields.glsl"
    Input weights;
    Index weight_stride;
};

#include "filters/lines.glsl"

const uint NOT_SYMMETRIC = 1u;
const uint NOT_ANTISYMMETRIC = 2u;

shared uint asymmetry;

A entering(A value) { return value; }
A leaving(A value) { return value; }

A weight(int tap) {
    W value = W_load(p.weights, tap * p.weight_stride);
    return FROM_WEIGHT;
}

void prepare() {
    if (gl_LocalInvocationID.x == 0) {
        asymmetry = (p.size & 1) == 0 ? NOT_SYMMETRIC | NOT_ANTISYMMETRIC : 0u;
    }
    barrier();
    A tolerance = A(uintBitsToFloat(0x25800000u));  // 2^-52
    for (int tap = int(gl_LocalInvocationID.x); tap < p.size / 2; tap += WORKGROUP_SIZE) {
        A left = weight(tap);
        A right = weight(p.size - 1 - tap);
        uint found = abs(right - left) > tolerance ? NOT_SYMMETRIC : 0u;
        atomicOr(asymmetry, found | (abs(right + left) > tolerance ? NOT_ANTISYMMETRIC : 0u));
    }
}

#if A_BYTES == 8
const A SCALE = 1.0;

A added(A sum, A left, A right, A factor) { return sum + (left + right) * factor; }
#else
// A pair is halved, so that it cannot overflow where SciPy's doubles do not.
const A SCALE = 0.5;

A added(A sum, A left, A right, A factor) {
    return fma(fma(left, SCALE, right), factor * 2.0, sum);
}
#endif

void compute(bool is_checked) {
    bool pairs = asymmetry != (NOT_SYMMETRIC | NOT_ANTISYMMETRIC);
    A turn = (asymmetry & NOT_SYMMETRIC) == 0u ? SCALE : -SCALE;
    int count = pairs ? p.size / 2 : p.size - 1;
    int last = p.size + SPAN - 2;
    // Two windows slide towards each other, so each element is read once for SPAN terms.
    A left[2 * SPAN - 1];
    A right[2 * SPAN - 1];
    A lone = weight(count);
    [[unroll]] for (int at = 0; at < SPAN; ++at) {
        results[at] = element(count + at, is_checked) * lone;
    }
    [[unroll]] for (int at = 0; at < SPAN - 1; ++at) {
        left[at] = element(at, is_checked);
        right[at] = pairs ? turn * element(last - at, is_checked) : A(0);
    }
    for (int first_tap = 0; first_tap < count; first_tap += SPAN) {
        A factors[SPAN];
        A sums[SPAN];
        [[unroll]] for (int step = 0; step < SPAN; ++step) {
            int tap = min(first_tap + step, count - 1);
            factors[step] = weight(tap);
            left[SPAN - 1 + step] = element(tap + SPAN - 1, is_checked);
            right[SPAN - 1 + step] = pairs ? turn * element(p.size - 1 - tap, is_checked) : A(0);
            // Summing each block apart keeps the errors of float32 small.
            sums[step] = A_BYTES == 8 ? results[step] : A(0);
        }
        [[unroll]] for (int step = 0; step < SPAN; ++step) {
            if (first_tap + step < count) {
                [[unroll]] for (int at = 0; at < SPAN; ++at) {
                    A partner = right[SPAN - 1 - at + step];
                    sums[at] = added(sums[at], left[at + step], partner, factors[step]);
                }
            }
        }
        [[unroll]] for (int at = 0; at < SPAN; ++at) {
            results[at] = A_BYTES == 8 ? sums[at] : results[at] + sums[at];
        }
        [[unroll]] for (int at = 0; at < SPAN - 1; ++at) {
            left[at] = left[SPAN + at];
            right[at] = right[SPAN + at];
        }
    }
}
