// The gradient of softmax cross-entropy for contiguous, aligned logits, QUADS to an invocation,
// which are all loaded first. A quad may span rows.

#include "nn/exponential.glsl"
#include "nn/quads.glsl"

parameters {
    Input logits;
    Input targets;
    Input weight;
    Input statistics;  // the maximum, the log of the shifted sum, the row's and the target's share
    Input gradient;
    Input divisor;
    Output result;
    int64_t ignore_index;
    Index count;
    Index gradient_stride;
    Divisor classes;
    float class_share;
};

DEFINE_QUAD_ACCESS(read_whole, write_whole, T, true)
DEFINE_QUAD_ACCESS(read_last, write_last, T, false)

struct Row {
    vec4 statistics;
    int64_t target;
    float factor;
};

Row read_row(Index row) {
    float factor = SUM_load(p.gradient, row * p.gradient_stride);
    return Row(uintBitsToFloat(Words4(address_of(p.statistics, row, 16)).value),
               int64_t(load_bits8(address_of(p.targets, row, 8))),
               DIVIDES ? factor / SUM_load(p.divisor, 0) : factor);
}

void finish_quad(Index first, vec4 values) {
    Index number = first;
    Index column = split_off(number, p.classes);
    Row row = read_row(number);
    [[unroll]] for (int at = 0; at < 4; ++at) {
        float probability = softmax_term((values[at] - row.statistics.x) - row.statistics.y);
        float wanted = p.class_share * (WEIGHTED ? SUM_load(p.weight, column) : 1.0);
        wanted += int64_t(column) == row.target ? row.statistics.w : 0.0;
        bool counts = row.target != p.ignore_index && uint64_t(row.target) < uint64_t(p.classes.value);
        values[at] = counts ? fma(probability, row.statistics.z, -wanted) * row.factor : 0.0;
        if (at < 3 && ++column == p.classes.value) {
            column = 0;
            number += first + at + 1 < p.count ? 1 : 0;
            row = read_row(number);
        }
    }
    if (p.count - first >= 4) {
        write_whole(p.result, first, p.count, values);
    } else {
        write_last(p.result, first, p.count, values);
    }
}

void main() {
    Index own = workgroup_index() * (QUADS * WORKGROUP_SIZE) + Index(gl_LocalInvocationID.x);
    Index whole_quads = p.count / 4;
    vec4 values[QUADS];
    if (whole_quads > 0) {
        [[unroll]] for (int turn = 0; turn < QUADS; ++turn) {
            Index quad = min(own + turn * WORKGROUP_SIZE, whole_quads - 1);
            values[turn] = as_vector(T_load_quad(p.logits, 4 * quad));
        }
    }
    [[unroll]] for (int turn = 0; turn < QUADS; ++turn) {
        Index quad = own + turn * WORKGROUP_SIZE;
        if (quad <= (p.count - 1) / 4) {
            finish_quad(4 * quad, quad < whole_quads ? values[turn] : read_last(p.logits, 4 * quad, p.count));
        }
    }
}
