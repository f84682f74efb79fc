// The softmax cross-entropy of each row of contiguous logits, in one pass. A team takes a row: the
// aligned quads within it, and singly the few elements before and after them.

#include "common/fault.glsl"
#include "nn/exponential.glsl"
#include "nn/quads.glsl"
#include "nn/team.glsl"

parameters {
    Input logits;
    Input targets;
    Input weight;
    Output terms;       // each row's loss, then each row's weight
    Output statistics;  // see cross_entropy_backward.comp
    Fault fault;
    int64_t ignore_index;
    Index rows;
    int classes;
    uint lanes;
    float smoothing;
};

#define IN_FLIGHT 4

// A maximum and the sum of terms shifted by it; then the sums that smoothing needs.
vec4 join(vec4 a, vec4 b) {
    float maximum = max(a.x, b.x);
    float shift = shift_for(maximum);
    float sum = a.y * softmax_term(a.x - shift) + b.y * softmax_term(b.x - shift);
    return vec4(maximum, sum, a.zw + b.zw);
}
DEFINE_TEAM_JOIN(team_join, join)

float weight_of(int column) { return WEIGHTED ? SUM_load(p.weight, column) : 1.0; }

// Of the first `count` logits of `x`. Gaps are measured from the target's logit, so that an
// offset common to the row cancels exactly.
vec4 summary_of(vec4 x, int column, int count, float chosen) {
    vec2 smoothed = vec2(0);
    [[unroll]] for (int at = 0; at < 4; ++at) {
        if (SMOOTHS && at < count) {
            smoothed += weight_of(column + at) * vec2(chosen - x[at], 1.0);
        }
        x[at] = at < count ? x[at] : MINUS_INFINITY;
    }
    float maximum = largest_of(x);
    return vec4(maximum, total_of(softmax_term(x - shift_for(maximum))), smoothed);
}

void main() {
    int lane = int(team_invocation() % p.lanes);
    int lanes = int(p.lanes);
    Index wanted = workgroup_index() * (WORKGROUP_SIZE / lanes) + Index(team_invocation() / p.lanes);
    Index row = min(wanted, p.rows - 1);
    uint64_t logits = address_of(p.logits, row * p.classes, T_BYTES);
    int64_t target = int64_t(load_bits8(address_of(p.targets, row, 8)));
    bool ignored = target == p.ignore_index;
    bool counts = !ignored && uint64_t(target) < uint64_t(p.classes);
    int label = counts ? int(target) : 0;
    float chosen = T_load(logits, label);

    int head = min(int(0u - uint(logits) / T_BYTES & 3u), p.classes);
    int quads = (p.classes - head) / 4;
    vec4 total = vec4(MINUS_INFINITY, 0, 0, 0);
    for (int first = lane; first < quads; first += IN_FLIGHT * lanes) {
        vec4 values[IN_FLIGHT];
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            int column = head + 4 * min(first + turn * lanes, quads - 1);
            values[turn] = as_vector(T_load_quad(logits, column));
        }
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            int quad = first + turn * lanes;
            if (quad < quads) {
                total = join(total, summary_of(values[turn], head + 4 * quad, 4, chosen));
            }
        }
    }
    for (int loose = lane; loose < p.classes - 4 * quads; loose += lanes) {
        int column = loose < head ? loose : loose + 4 * quads;
        total = join(total, summary_of(vec4(T_load(logits, column)), column, 1, chosen));
    }
    total = team_join(total, p.lanes, 1);
    if (lane != 0 || wanted >= p.rows) {
        return;
    }
    if (!counts && !ignored) {
        report_fault(p.fault, target, int64_t(p.classes));
    }
    float logarithm = math_log(total.y);
    float weight = weight_of(label);
    float target_share = (1.0 - p.smoothing) * weight;
    float class_share = p.smoothing / float(p.classes);
    float whole_share = target_share + class_share * total.w;
    float loss = whole_share * ((total.x - chosen) + logarithm) + class_share * total.z;
    SUM_store(p.terms, row, counts ? loss : 0.0);
    SUM_store(p.terms, p.rows + row, counts ? weight : 0.0);
    Words4(address_of(p.statistics, row, 16)).value =
        floatBitsToUint(counts ? vec4(total.x, logarithm, whole_share, target_share) : vec4(0));
}
