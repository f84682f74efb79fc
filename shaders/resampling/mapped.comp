// Evaluates a spline at `count` points, POINTS to an invocation. Their coordinates are the fused
// source if IS_FUSED, and have all of one axis before those of the next.

parameters {
#include "resampling/spline_fields.glsl"
    Input coordinates;
};

#include "resampling/spline.glsl"

#if !IS_FUSED
C fetch(Index at) { return C_load(p.coordinates, at); }
#endif

void main() {
    Index first = workgroup_index() * (WORKGROUP_SIZE * POINTS) + Index(gl_LocalInvocationID.x);
    C coordinates[POINTS][RANK];
    [[unroll]] for (int point = 0; point < POINTS; ++point) {
        Index at = min(first + point * WORKGROUP_SIZE, p.count - 1);
        [[unroll]] for (int axis = 0; axis < RANK; ++axis) {
            coordinates[point][axis] = fetch(axis * p.count + at);
        }
    }
    R values[POINTS];
    [[unroll]] for (int point = 0; point < POINTS; ++point) {
        values[point] = spline_at(0, coordinates[point]);
    }
    [[unroll]] for (int point = 0; point < POINTS; ++point) {
        Index at = first + point * WORKGROUP_SIZE;
        if (at < p.count) {
            OUT_store(p.result, at, narrowed(values[point]));
        }
    }
}
