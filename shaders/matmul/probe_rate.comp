// Nothing but products of cooperative matrices of float16 or int8, for a probe of their rate: STEPS
// in each of CHAINS independent chains of each subgroup.

#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#if IN_INT8
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#define Element int8_t
#define Sum int
#else
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define Element float16_t
#define Sum float
#endif

#define Left coopmat<Element, gl_ScopeSubgroup, ROWS, DEPTH, gl_MatrixUseA>
#define Right coopmat<Element, gl_ScopeSubgroup, DEPTH, COLUMNS, gl_MatrixUseB>
#define Sums coopmat<Sum, gl_ScopeSubgroup, ROWS, COLUMNS, gl_MatrixUseAccumulator>

parameters {
    Output word;
    float half_;
};

void main() {
    Element one = Element(Sum(2 * p.half_));
    Left left = Left(one);
    Right right = Right(one);
    Sums sums[CHAINS];
    [[unroll]] for (uint chain = 0; chain < CHAINS; ++chain) {
        sums[chain] = Sums(Sum(chain));
    }
    [[dont_unroll]] for (uint turn = 0; turn < STEPS; ++turn) {
        [[unroll]] for (uint chain = 0; chain < CHAINS; ++chain) {
            sums[chain] = coopMatMulAdd(left, right, sums[chain]);
        }
    }
    Sum least = Sum(0);
    [[unroll]] for (uint chain = 0; chain < CHAINS; ++chain) {
        [[unroll]] for (uint element = 0; element < sums[chain].length(); ++element) {
            least = min(least, sums[chain][element]);
        }
    }
    // It never is, but the compiler cannot know that.
    if (least < 0) {
        store_bits4(p.word, 1u);
    }
}
