    Input total_weight;  // one element, if WEIGHTED
    Index rows;
    Divisor columns;
    Index features;
    Index parts;  // into which the features are cut
    Index reach;  // beyond every position that is computed
    uint64_t power_bits;
    uint64_t inverse_power_bits;
    int is_condensed;  // only the pairs above the diagonal are stored, row by row
