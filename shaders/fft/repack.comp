// Converts between the half spectrum of 2 * pairs real points and the spectrum of the same data
// read as `pairs` complex points. An invocation does points k and pairs - k of one line.
//
// The source is (lines, source_points) with any strides, and is zero beyond its end. The result is
// C-ordered, with pairs + 1 points to a line if TO_HALF and `pairs` if not. `imaginary_sign` is
// -1 to conjugate the half spectrum. The unit is 1 / (2 pairs).

#include "fft/roots.glsl"

parameters {
    Input source;
    Output result;
    uint64_t unit;
    uint unit_rest;
    int imaginary_sign;
    Index count;
    Divisor per_line;
    Index pairs;
    Index source_points;
    Index line_stride;
    Index point_stride;
};

T load_point(Index line, Index point) {
    if (point >= p.source_points) {
        return T(0);
    }
    return T_load(p.source, line * p.line_stride + point * p.point_stride);
}

void main() {
    Index line = invocation_index();
    if (line >= p.count) {
        return;
    }
    Index k = split_off(line, p.per_line);
    Index mirror = p.pairs - k;
    T signs = T(1, p.imaginary_sign);
    T root = times_minus_i(root_of_unity(uint64_t(k), p.unit, p.unit_rest));

    T low = load_point(line, k);
    T high = conjugate(load_point(line, TO_HALF && k == 0 ? 0 : mirror));
    if (!TO_HALF) {
        root = conjugate(root);
        low = k == 0 ? T(low.x, 0) : low * signs;
        high = k == 0 ? T(high.x, 0) : high * signs;
    }
    T even = low + high;
    T odd = times(low - high, root);
    low = even + odd;
    high = conjugate(even - odd);
    if (TO_HALF) {
        low = k == 0 ? T(low.x, 0) : low * signs;
        high = k == 0 ? T(high.x, 0) : high * signs;
    }

    Index result_points = p.pairs + Index(TO_HALF);
    T_store(p.result, line * result_points + k, low);
    if (mirror != k && mirror < result_points) {
        T_store(p.result, line * result_points + mirror, high);
    }
}
