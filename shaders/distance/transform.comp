// Gives each feature of x three planes: itself, and the leading and trailing parts of x times a
// square matrix, in twice the precision. The difference of two such rows then keeps its digits
// however close they are. An invocation takes a feature; both operands are contiguous.

#include "math/pair.glsl"

parameters {
    Input x;
    Input matrix;
    Output planes;
    Index count;
    Divisor features;
};

void main() {
    Index at = invocation_index();
    if (at >= p.count) {
        return;
    }
    Index row = at;
    Index column = split_off(row, p.features);
    PAIR sum = PAIR(0);
    for (Index k = 0; k < p.features.value; ++k) {
        T factor = T_load(p.matrix, k * p.features.value + column);
        sum = pair_add(sum, exact_product(T_load(p.x, at - column + k), factor));
    }
    T_store(p.planes, 3 * at, T_load(p.x, at));
    T_store(p.planes, 3 * at + 1, sum.x);
    T_store(p.planes, 3 * at + 2, sum.y);
}
