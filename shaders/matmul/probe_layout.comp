// Finds which elements of a cooperative matrix of SIDE by SIDE each invocation of a subgroup holds.
// `places` is (2, SUBGROUP_SIZE, HELD): positions in C order, in sums and then in a left operand of T.
// It is left alone where an invocation holds another number than HELD.

#include "matmul/matrix_types.glsl"

parameters {
    InOut places;
};

#define HELD (SIDE * SIDE / SUBGROUP_SIZE)

shared uvec4 floats[SIDE * SIDE / 4];
shared uvec4 halves[SIDE * SIDE / 8];

void note(uint kind, uint element, float place) {
    uint at = (kind * SUBGROUP_SIZE + gl_SubgroupInvocationID) * HELD + element;
    store_bits4(address_of(p.places, Index(at), 4), uint(place));
}

uint paired(vec2 pair) { return T_encode(pair.x) | T_encode(pair.y) << 16; }

void main() {
    for (uint at = gl_LocalInvocationID.x; at < SIDE * SIDE / 8; at += WORKGROUP_SIZE) {
        vec4 low = 8 * at + vec4(0, 1, 2, 3);
        vec4 high = low + 4;
        floats[2 * at] = floatBitsToUint(low);
        floats[2 * at + 1] = floatBitsToUint(high);
        halves[at] = uvec4(paired(low.xy), paired(low.zw), paired(high.xy), paired(high.zw));
    }
    barrier();
    coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator> sums;
    coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA> left;
    coopMatLoad(sums, floats, 0, SIDE / 4, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(left, halves, 0, SIDE / 8, gl_CooperativeMatrixLayoutRowMajor);
    if (sums.length() == HELD && left.length() == HELD) {
        [[unroll]] for (uint element = 0; element < HELD; ++element) {
            note(0, element, sums[element]);
            note(1, element, float(left[element]));
        }
    }
}
