// The value of a B-spline of ORDER over RANK axes at a point, from coefficients of any strides.
// It follows the parameters, which include spline_fields.glsl.

#include "math/product.glsl"
#include "resampling/fold.glsl"
#include "resampling/locate.glsl"
#include "resampling/numbers.glsl"

#define TAPS (ORDER + 1)
#define LAST (RANK - 1)

// The least fraction whose sum with a half is one in double precision.
#if C_BYTES == 8
#define HALF_WAY 0.49999999999999994lf
#else
#define HALF_WAY 0.5
#endif

Index places[RANK][TAPS];
R weights[RANK][TAPS];
// With HAS_CONSTANT_TAPS, a bit for each tap that has no sample.
uint missing[RANK];

// De Boor's recurrence for knots that are one apart.
void weigh(int axis, R fraction) {
#if ORDER == 1
    weights[axis][0] = R(1) - fraction;
    weights[axis][1] = R(1) - weights[axis][0];
#else
    weights[axis][0] = R(1) / R(ORDER_FACTORIAL);
    [[unroll]] for (int degree = 1; degree <= ORDER; ++degree) {
        weights[axis][degree] = fraction * weights[axis][degree - 1];
        [[unroll]] for (int tap = degree - 1; tap > 0; --tap) {
            R rising = (fraction + R(degree - tap)) * weights[axis][tap - 1];
            weights[axis][tap] = multiply_add(R(tap + 1) - fraction, weights[axis][tap], rising);
        }
        weights[axis][0] *= R(1) - fraction;
    }
#endif
}

void place_taps(int axis, Index first) {
    Index extent = p.extents[axis];
    missing[axis] = 0u;
    [[unroll]] for (int tap = 0; tap < TAPS; ++tap) {
        places[axis][tap] = first + tap;
    }
    [[dont_flatten]] if (first < 0 || first + ORDER >= extent) {
        [[unroll]] for (int tap = 0; tap < TAPS; ++tap) {
            Index at = first + tap;
            missing[axis] |= uint(!is_below(at, extent)) << tap;
            Divisor period = p.periods[axis];
            int skip = int(p.mode == MODE_REFLECT);
            places[axis][tap] = HAS_CONSTANT_TAPS || p.mode == MODE_NEAREST
                                    ? clamp(at, Index(0), extent - 1)
                                    : folded(at + 4 * period.value, extent, period, skip);
        }
    }
    [[unroll]] for (int tap = 0; tap < TAPS; ++tap) {
        places[axis][tap] *= p.strides[axis];
    }
}

// Adds the taps along the last axis. `row` has a digit for the tap on each of the others.
R add_row(R sum, Index start, int row) {
    R factors[RANK];
    uint lacking = missing[LAST];
    [[unroll]] for (int axis = LAST - 1; axis >= 0; --axis) {
        int tap = row % TAPS;
        row /= TAPS;
        start += places[axis][tap];
        factors[axis] = weights[axis][tap];
        lacking |= 0u - ((missing[axis] >> tap) & 1u);
    }
    R terms[TAPS];
    [[unroll]] for (int tap = 0; tap < TAPS; ++tap) {
        terms[tap] = load_real(p.source, start + places[LAST][tap]);
        if (HAS_CONSTANT_TAPS && ((lacking >> tap) & 1u) != 0u) {
            terms[tap] = real_parameter(p.constant);
        }
    }
#if ORDER <= 1
    // Linear values often lie half way between integers, so each step rounds as SciPy's does.
    [[unroll]] for (int tap = 0; tap < TAPS; ++tap) {
        [[unroll]] for (int axis = 0; axis < LAST; ++axis) {
            terms[tap] *= factors[axis];
        }
        sum += terms[tap] * weights[LAST][tap];
    }
    return sum;
#else
    R along = terms[0] * weights[LAST][0];
    [[unroll]] for (int tap = 1; tap < TAPS; ++tap) {
        along = multiply_add(terms[tap], weights[LAST][tap], along);
    }
    [[unroll]] for (int axis = 0; axis < LAST; ++axis) {
        along *= factors[axis];
    }
    return sum + along;
#endif
}

R spline_at(Index start, C coordinates[RANK]) {
    bool has_value = true;
    [[unroll]] for (int axis = 0; axis < RANK; ++axis) {
        Index whole;
        C fraction;
        has_value = locate(coordinates[axis], axis, whole, fraction) && has_value;
        if (ORDER % 2 == 0) {
            bool is_past_half = fraction >= HALF_WAY;
            whole += Index(is_past_half);
            fraction += is_past_half ? C(-0.5) : C(0.5);
        }
        weigh(axis, R(fraction));
        place_taps(axis, whole + p.margin - ORDER / 2);
    }
    if (!has_value) {
        return real_parameter(p.constant);
    }
    R sum = R(0);
#if ROWS <= 16
    [[unroll]]
#endif
    for (int row = 0; row < ROWS; ++row) {
        sum = add_row(sum, start, row);
    }
    return sum;
}

// Integers are rounded away from zero at a half, and clipped. A boolean is cast as a byte in C.
OUT narrowed(R value) {
#if OUT_IS_FLOAT && OUT_BYTES != R_BYTES
    return to_other_precision(value);
#elif OUT_IS_FLOAT
    return value;
#elif OUT_IS_BOOL
    return (to_int32(value) & 0xFF) != 0;
#else
    const int bits = 8 * OUT_BYTES - OUT_IS_SIGNED;
    const R limit = R(2) * R(1ul << (bits - 1));
    const OUT highest = OUT(~0ul >> (64 - bits));
    R rounded = value + (value > R(0) ? R(0.5) : R(-0.5));
#if OUT_IS_SIGNED && OUT_BYTES == 8
    OUT within = to_int64(rounded);
#elif OUT_IS_SIGNED
    OUT within = rounded < -limit ? ~highest : to_int32(rounded);
#elif OUT_BYTES == 8
    OUT within = value > R(0) ? to_uint64(rounded) : 0ul;
#else
    OUT within = value > R(0) ? uint(rounded) : 0u;
#endif
    return rounded >= limit ? highest : within;
#endif
}
