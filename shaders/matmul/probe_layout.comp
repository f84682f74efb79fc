// Finds which elements of a cooperative matrix of SIDE by SIDE each invocation of a subgroup holds.
// `places` is (2, SUBGROUP_SIZE, HELD): positions in C order, in sums and then in a left operand.
// It is left alone where an invocation holds another number than HELD.

#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require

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

void main() {
    for (uint at = gl_LocalInvocationID.x; at < SIDE * SIDE / 8; at += WORKGROUP_SIZE) {
        vec4 low = 8 * at + vec4(0, 1, 2, 3);
        vec4 high = low + 4;
        floats[2 * at] = floatBitsToUint(low);
        floats[2 * at + 1] = floatBitsToUint(high);
        halves[at] = uvec4(packHalf2x16(low.xy), packHalf2x16(low.zw), packHalf2x16(high.xy),
                           packHalf2x16(high.zw));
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
