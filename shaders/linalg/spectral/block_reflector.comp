// For a block of reflectors, the columns of H, finds the upper triangular F for which their
// product is I - H F H'. An invocation computes a row of F, and stores it as a column.

#include "linalg/scalar.glsl"

parameters {
    Input overlaps;  // H' H for each block
    Input taus;
    Output transposed;
    Index count;  // of reflectors in all blocks
    Divisor width;
};

void main() {
    Index block = invocation_index();
    if (block >= p.count) {
        return;
    }
    Index row = split_off(block, p.width);
    Index width = p.width.value;
    Index corner = block * width * width;
    for (Index column = 0; column < width; ++column) {
        T sum = column == row ? ONE : ZERO;
        // Starting at zero, not at `row`, keeps the reads of neighbours together.
        for (Index inner = 0; inner < column; ++inner) {
            T earlier = T_load(p.transposed, corner + inner * width + row);
            T overlap = T_load(p.overlaps, corner + inner * width + column);
            sum = subtract_product(sum, earlier, overlap);
        }
        T tau = T_load(p.taus, block * width + column);
        T_store(p.transposed, corner + column * width + row, multiply(tau, sum));
    }
}
