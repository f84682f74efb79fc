// A metric keeps SUMS numbers for a pair of rows, and FINISH makes their distance of those. It needs
// the fields of pair_fields.glsl. grilly/_ops/distance/metrics.py has the formulas.

#include "math/product.glsl"

T power() { return T_decode(T_BITS(p.power_bits)); }
T inverse_power() { return T_decode(T_BITS(p.inverse_power_bits)); }
T infinity() { return T(uintBitsToFloat(0x7F800000u)); }

bool is_wanted(Index row, Index column) {
    return row < p.rows && column < p.columns.value && (p.is_condensed == 0 || row < column);
}

// The sums of one part of the features lie by themselves, with a matrix for each.
Index partial_at(Index part, int sum, Index row, Index column) {
    return ((part * SUMS + sum) * p.rows + row) * p.columns.value + column;
}

void finish_pair(Output result, Index row, Index column, T s[SUMS]) {
#if WEIGHTED
    T total = T_load(p.total_weight, 0);
#else
    T total = T(p.features);
#endif
    Index left_out = p.is_condensed != 0 ? (row + 1) * (row + 2) >> 1 : Index(0);
    T_store(result, row * p.columns.value + column - left_out, FINISH);
}
