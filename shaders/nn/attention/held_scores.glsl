// Scores for cooperative matrices whose layout is known; see grilly/_ops/product/matrix_layout.py.
// Each invocation works on the elements that it holds, so scores never leave its registers.

#define OWN_ROWS (BLOCKS * ROWS_HELD)
#define QUADS (WALKED_BLOCKS * COLUMNS_HELD / 4)
#define RESCALE_SLACK 0.0

const uint lane_steps[] = uint[](LANE_STEPS);
const uint row_steps[ROWS_HELD] = uint[](ROW_STEPS);
const uint column_steps[COLUMNS_HELD] = uint[](COLUMN_STEPS);
const uint sum_elements[ROWS_HELD * COLUMNS_HELD] = uint[](SUM_ELEMENTS);
const uint left_elements[ROWS_HELD * COLUMNS_HELD] = uint[](LEFT_ELEMENTS);

// For an own row and a column, both counted among those that the invocation holds.
#define ELEMENT(elements, i, at) elements[(i) % ROWS_HELD * COLUMNS_HELD + (at) % COLUMNS_HELD]
#define SUM_AT(side, i, at) \
    sums[block_at(side, (i) / ROWS_HELD, (at) / COLUMNS_HELD)][ELEMENT(sum_elements, i, at)]

// In C order, of the first element that the invocation holds in a matrix.
uint first_place() {
    uint place = 0;
    [[unroll]] for (int bit = 0; bit < lane_steps.length(); ++bit) {
        place += (gl_SubgroupInvocationID >> bit & 1u) * lane_steps[bit];
    }
    return place;
}

uint row_lane() { return first_place() % SIDE; }

uint own_row(uint i) {
    uint block_start = gl_SubgroupID * SUBGROUP_ROWS + i / ROWS_HELD * SIDE;
    return block_start + first_place() / SIDE + row_steps[i % ROWS_HELD];
}

uint held_column(uint at) {
    return at / COLUMNS_HELD * SIDE + row_lane() + column_steps[at % COLUMNS_HELD];
}

uint walked_column(uint j, uint at) { return held_column(4 * j + at); }

void multiply_rows(int side, Index first_walked, out vec4 products[OWN_ROWS][QUADS]) {
    [[unroll]] for (uint j = 0; j < WALKED_BLOCKS; ++j) {
        Sums blocks[BLOCKS];
        multiply_block(side, j, blocks);
        [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
            [[unroll]] for (uint held = 0; held < COLUMNS_HELD; ++held) {
                uint at = j * COLUMNS_HELD + held;
                products[i][at / 4][at % 4] = blocks[i / ROWS_HELD][ELEMENT(sum_elements, i, held)];
            }
        }
    }
}

// Gives every lane of a row the maximum or the sum of their values.
void join_rows(inout float values[OWN_ROWS], bool adds) {
    [[unroll]] for (int bit = 0; bit < lane_steps.length(); ++bit) {
        if (lane_steps[bit] < SIDE) {
            [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
                float share = subgroupShuffleXor(values[i], 1u << bit);
                values[i] = adds ? values[i] + share : max(values[i], share);
            }
        }
    }
}

void rescale(float factors[OWN_ROWS]) {
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        [[unroll]] for (uint at = 0; at < WIDTH_BLOCKS * COLUMNS_HELD; ++at) {
            SUM_AT(VALUE_SIDE, i, at) *= factors[i];
        }
    }
}

void accumulate(int side, Index first_walked, vec4 weights[OWN_ROWS][QUADS]) {
    [[unroll]] for (uint step = 0; step < WALKED_BLOCKS; ++step) {
        Left blocks[BLOCKS];
        [[unroll]] for (uint i = 0; i < BLOCKS; ++i) {
            blocks[i] = Left(0.0);
        }
        [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
            [[unroll]] for (uint held = 0; held < COLUMNS_HELD; ++held) {
                uint at = step * COLUMNS_HELD + held;
                blocks[i / ROWS_HELD][ELEMENT(left_elements, i, held)] =
                    float16_t(weights[i][at / 4][at % 4]);
            }
        }
        accumulate_block(side, step, blocks);
    }
}

void store_sums(int side, float factors[OWN_ROWS]) {
    const uint together = COLUMNS_HELD > 1 && column_steps[1 % COLUMNS_HELD] == 1 ? 2 : 1;
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        Index row = first_own + Index(own_row(i));
        [[unroll]] for (uint at = 0; at < WIDTH_BLOCKS * COLUMNS_HELD; at += together) {
            vec2 pair = vec2(SUM_AT(side, i, at), SUM_AT(side, i, at + together - 1));
            uint bits = pack_pair(pair * factors[i]);
            if (row < OWN_COUNT && held_column(at) < p.widths[side]) {
                uint64_t address = result_address(side, row) + 2 * held_column(at);
                if (together == 2) {
                    store_bits4(address, bits);
                } else {
                    store_bits2(address, bits);
                }
            }
        }
    }
}
