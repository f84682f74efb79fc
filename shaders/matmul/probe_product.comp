// Each of SUBGROUPS subgroups computes A B + A' B' with cooperative matrices of T, where A and B are
// the corners of two squares of SIDE by SIDE, and A' and B' those of their transposes. As in the
// real kernels, matrices are loaded from shared memory and stored to it.

#include "matmul/matrix_types.glsl"

#if T_BYTES == 1
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#define Element int8_t
#define Sum int
#else
#define Element float16_t
#define Sum float
#endif

parameters {
    Input operands;
    Output sums;  // SUBGROUPS by ROWS by COLUMNS
};

// In pieces of 16 bytes.
#define LINE (SIDE * T_BYTES / 16)
#define SQUARE (SIDE * LINE)
#define RESULT (ROWS * COLUMNS / 4)

shared uvec4 squares[2 * SQUARE];
shared uvec4 results[SUBGROUPS * RESULT];

#define Sums coopmat<Sum, gl_ScopeSubgroup, ROWS, COLUMNS, gl_MatrixUseAccumulator>
#define ADD_PRODUCT(order)                                                 \
    {                                                                      \
        coopmat<Element, gl_ScopeSubgroup, ROWS, DEPTH, gl_MatrixUseA> a;    \
        coopmat<Element, gl_ScopeSubgroup, DEPTH, COLUMNS, gl_MatrixUseB> b; \
        coopMatLoad(a, squares, 0, LINE, order);                           \
        coopMatLoad(b, squares, SQUARE, LINE, order);                      \
        sums = coopMatMulAdd(a, b, sums);                                  \
    }

void main() {
    for (uint at = gl_LocalInvocationID.x; at < 2 * SQUARE; at += WORKGROUP_SIZE) {
        squares[at] = Words4(p.operands + 16 * at).value;
    }
    for (uint at = gl_LocalInvocationID.x; at < SUBGROUPS * RESULT; at += WORKGROUP_SIZE) {
        results[at] = uvec4(0);
    }
    barrier();
    Sums sums = Sums(Sum(0));
    ADD_PRODUCT(gl_CooperativeMatrixLayoutRowMajor)
    ADD_PRODUCT(gl_CooperativeMatrixLayoutColumnMajor)
    // Subgroups of another width than the device reports leave some results zero.
    uint place = gl_NumSubgroups == SUBGROUPS ? gl_SubgroupID * RESULT : 0;
    coopMatStore(sums, results, place, COLUMNS / 4, gl_CooperativeMatrixLayoutRowMajor);
    barrier();
    for (uint at = gl_LocalInvocationID.x; at < SUBGROUPS * RESULT; at += WORKGROUP_SIZE) {
        Words4(p.sums + 16 * at).value = results[at];
    }
}
