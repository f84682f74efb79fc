// Finds out whether fma() rounds once. If it rounds twice, (1 + e)(1 - e) - 1 comes out as zero.

parameters {
    Output fused;
    float epsilon;
};

void main() {
    if (invocation_index() == 0) {
        T epsilon = T(p.epsilon);
        T one = T(1);
        store_bits4(p.fused, uint(fma(one + epsilon, one - epsilon, -one) != T(0)));
    }
}
