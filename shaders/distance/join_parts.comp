// Makes distances of the sums that pairs.comp left for each part of the features, a pair to an
// invocation. JOIN combines two sums x and y.

parameters {
    Input partials;
    Output result;
#include "distance/pair_fields.glsl"
};

#include "distance/metric.glsl"

T join(T x, T y) { return JOIN; }

void main() {
    Index row = invocation_index();
    Index column = split_off(row, p.columns);
    if (!is_wanted(row, column)) {
        return;
    }
    T sums[SUMS];
    [[unroll]] for (int sum = 0; sum < SUMS; ++sum) {
        sums[sum] = T(0);
        for (Index part = 0; part < p.parts; ++part) {
            sums[sum] = join(sums[sum], T_load(p.partials, partial_at(part, sum, row, column)));
        }
    }
    finish_pair(p.result, row, column, sums);
}
