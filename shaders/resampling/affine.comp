// Evaluates a spline at an affine image of a C-ordered result's positions, one to an invocation.
//
// The coordinates are `after + matrix (position + before)`. They decide edges and ties, so they are
// doubles, summed in SciPy's order. An axis that is only carried along has a stride in `carried`.

parameters {
#include "resampling/spline_fields.glsl"
    Divisor shape[RESULT_RANK];
    Index carried[RESULT_RANK];
    double before[RESULT_RANK];
    double matrix[ENTRIES];
    double after[RANK];
};

#include "resampling/spline.glsl"

void main() {
    Index at = invocation_index();
    if (at >= p.count) {
        return;
    }
    Index rest = at;
    Index start = 0;
    double moved[RESULT_RANK];
    [[unroll]] for (int axis = RESULT_RANK - 1; axis >= 0; --axis) {
        Index position = axis == 0 ? rest : split_off(rest, p.shape[axis]);
        start += position * p.carried[axis];
        moved[axis] = double(position) + p.before[axis];
    }
    double coordinates[RANK];
    [[unroll]] for (int axis = 0; axis < RANK; ++axis) {
        coordinates[axis] = p.after[axis];
        [[unroll]] for (int other = 0; other < RESULT_RANK; ++other) {
            coordinates[axis] += moved[other] * p.matrix[axis * RESULT_RANK + other];
        }
    }
    OUT_store(p.result, at, narrowed(spline_at(start, coordinates)));
}
