// Nothing but multiply-adds of T, for a probe of their rate: STEPS in each of CHAINS independent
// chains of each invocation.

parameters {
    Output word;
    float half_;
};

void main() {
    T factor = T(p.half_);
    T values[CHAINS];
    [[unroll]] for (uint chain = 0; chain < CHAINS; ++chain) {
        values[chain] = T(float(gl_LocalInvocationID.x + chain));
    }
    T term = T(float(gl_LocalInvocationID.x) + 0.1);
    [[dont_unroll]] for (uint turn = 0; turn < STEPS; ++turn) {
        [[unroll]] for (uint chain = 0; chain < CHAINS; ++chain) {
            values[chain] = fma(values[chain], factor, term);
        }
    }
    uint signs = 0;
    [[unroll]] for (uint chain = 0; chain < CHAINS; ++chain) {
        signs |= floatBitsToUint(float(values[chain])) >> 31;
    }
    // It never is, but the compiler cannot know that.
    if (signs != 0) {
        store_bits4(p.word, signs);
    }
}
