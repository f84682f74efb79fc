// Splits a coordinate of the type C into a sample and a fraction, after bringing it back by the
// boundary mode. That is done in integers, so a float loses no digits.

#include "math/classify.glsl"
#include "math/round.glsl"

// As MODES in _ops/resampling/spline.py.
#define MODE_CONSTANT 0
#define MODE_GRID_CONSTANT 1
#define MODE_NEAREST 2
#define MODE_MIRROR 3
#define MODE_REFLECT 4
#define MODE_WRAP 5
#define MODE_GRID_WRAP 6

#define FAR C(4503599627370496.0)
// From so far outside, no tap reaches the samples or their margin.
#define OUT_OF_REACH 32

#if WIDE_INDEX
#define WIDENED(index) index
#else
#define WIDENED(index) widen(index)
#endif

// The image of a point outside under a mode that repeats, as `base` plus the result.
C brought_back(C coordinate, int64_t extent, int64_t period, out int64_t base) {
    C turns = math_floor(abs(coordinate));
    C rest = abs(coordinate) - turns;
    int64_t phase = int64_t(uint64_t(to_int64(turns)) % uint64_t(period));
    bool is_before = coordinate < C(0);
    bool flips = is_before;
    int64_t shift = 0l;
    if (p.mode == MODE_MIRROR) {
        flips = phase >= extent - int64_t(is_before);
    } else if (p.mode == MODE_REFLECT) {
        flips = phase >= extent + int64_t(is_before && rest == C(0));
        shift = int64_t(flips != is_before);
    }
    base = (flips ? period - phase : phase) - shift;
    return flips ? -rest : rest;
}

// False if the result is the constant.
bool locate_outside(C coordinate, int axis, out Index whole, out C fraction) {
    int64_t extent = WIDENED(p.extents[axis]);
    int64_t base = 0l;
    bool continues = p.mode == MODE_NEAREST || p.mode == MODE_GRID_CONSTANT;
    bool has_value = continues || abs(coordinate) < FAR;
    C rest = coordinate > -FAR ? min(coordinate, FAR) : -FAR;
    if (!continues && (rest < C(0) || to_int64(math_ceil(rest)) >= extent)) {
        has_value = has_value && p.mode != MODE_CONSTANT;
        if (has_value && extent > 1l) {
            int64_t period = p.mode == MODE_WRAP ? extent - 1l : WIDENED(p.periods[axis].value);
            rest = brought_back(rest, extent, period, base);
        } else {
            rest = C(0);
        }
    }
#if C_BYTES == 8
    // SciPy's sum is rounded, which can decide a tie.
    rest += C(base);
    base = 0l;
#endif
    C below = math_floor(rest);
    whole = Index(clamp(base + to_int64(below), -int64_t(OUT_OF_REACH), extent + OUT_OF_REACH));
    fraction = math_isfinite(coordinate) ? rest - below : C(uintBitsToFloat(NAN_BITS(float)));
    return has_value;
}

bool locate(C coordinate, int axis, out Index whole, out C fraction) {
    bool has_value = true;
    [[dont_flatten]] if (coordinate >= C(0) && coordinate < C(p.extents[axis] - 1)) {
        whole = Index(coordinate);
        fraction = coordinate - C(whole);
    } else {
        has_value = locate_outside(coordinate, axis, whole, fraction);
    }
    return has_value;
}
