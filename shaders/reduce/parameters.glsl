// The parameters of both reduction kernels. The reduced axis, of `extent`, is cut into `splits`
// parts of `split_length`; 2 ** `lane_bits` invocations share each part of each output.

parameters {
    // A fused program of folds has outputs of its own, and uses none of these four.
    Output values;
    Output extras;  // what is carried beside the values: positions, or a product's exponents
    Mirror mirror;  // of the positions if they are found, else of the values
    Input earlier_extras;
    Index outputs;
    Index extent;
    Index split_length;
    Divisor splits;
    Divisor groups;  // of outputs, a workgroup to each split of each
    uint lane_bits;
};

// A long walk keeps several loads in flight, unless that would repeat a large program.
const int QUADS_IN_FLIGHT = FUSED_IS_LIGHT ? WANTED_IN_FLIGHT : 1;
