// NORMAL or exponential samples by the ziggurat of Marsaglia and Tsang (2000), with NumPy's use of
// the bits. `table` has three rows of 256 layers, which _ops/random/seeded/ziggurat.py describes.

#include "math/exp.glsl"
#include "random/attempt.glsl"
#include "random/nearest_log.glsl"

#define IS_SINGLE (UNIT_BITS == 32)
#define EPSILON (IS_SINGLE ? 1.1920928955078125e-07lf : 2.220446049250313e-16lf)
// How far NumPy's side of a comparison may lie from ours, in ulps.
#define MARGIN (16.0lf * EPSILON)

T limit_of(int layer) { return T_load(p.table, layer); }
T width_of(int layer) { return T_load(p.table, 256 + layer); }
T height_of(int layer) { return T_load(p.table, 512 + layer); }

T exponential_at(Index at) { return T(-nearest_log(1.0lf - double(uniform_at(at)))); }

// The next unit gives a height between the layer's edges, which must be under the curve.
void test_wedge(inout Attempt made, int layer, Index at) {
    double x = double(made.values[0]);
    double curve = math_exp(NORMAL != 0 ? -0.5lf * x * x : -x);
    T rise = height_of(layer - 1) - height_of(layer);
    T u = uniform_at(at + 1);
    T height = rise * u + height_of(layer);
    made.units = 2;
#if IS_SINGLE
    // Here a margin of ulps would be met too often. The height has one of two values, depending on
    // whether NumPy's compiler has fused the product. The exponential's curve is rounded to
    // float32, which a C library can get wrong only near a tie.
    float fused = float(double(rise) * double(u) + double(height_of(layer)));
    double slack = curve * (NORMAL != 0 ? 1e-15lf : EPSILON / 16.0lf);
    dvec2 ends = dvec2(curve - slack, curve + slack);
    ends = NORMAL != 0 ? ends : dvec2(vec2(ends));
    made.accepted = max(height, fused) < ends.x;
    made.doubtful = !made.accepted && min(height, fused) < ends.y;
#else
    made.accepted = height < curve;
    made.doubtful = made.doubtful || abs(height - curve) < MARGIN * curve;
#endif
}

// Gives a magnitude beyond the last layer.
void sample_tail(inout Attempt made, Index at) {
#if NORMAL
    T beyond;
    made.accepted = false;
    [[dont_unroll]] for (; !made.accepted && made.units < LONGEST; made.units += 2) {
        beyond = T(1.0lf / EDGE) * exponential_at(at + made.units);
        T twice = 2.0 * exponential_at(at + made.units + 1);
        made.accepted = twice > beyond * beyond;
        made.doubtful = made.doubtful || abs(twice - beyond * beyond) <= MARGIN * twice;
    }
    made.doubtful = made.doubtful || !made.accepted;
#else
    T beyond = exponential_at(at + made.units++);
#endif
    made.values[0] = T(EDGE) + beyond;
}

Attempt attempt(Index at) {
#if IS_SINGLE
    uint bits = word_at(at) >> (NORMAL != 0 ? 0 : 1);
    uint magnitude = bits >> (8 + NORMAL);
#else
    uint64_t bits = long_at(at) >> (NORMAL != 0 ? 0 : 3);
    uint64_t magnitude = (bits >> (8 + NORMAL)) & ((1ul << (53 - NORMAL)) - 1ul);
#endif
    int layer = int(bits & 0xFFu);
    bool is_negative = (bits & 0x100u) != 0u;
    T excess = T(magnitude) - limit_of(layer);
    bool is_near_limit = !IS_SINGLE && abs(excess) <= T(LIMIT_MARGIN);
    Attempt made = Attempt(1, true, is_near_limit, T[1](T(magnitude) * width_of(layer)));
    [[dont_flatten]] if (excess >= 0.0) {
        [[dont_flatten]] if (layer == 0) {
            is_negative = (magnitude & 0x100u) != 0u;
            sample_tail(made, at);
        } else {
            test_wedge(made, layer, at);
        }
    }
    made.values[0] = NORMAL != 0 && is_negative ? -made.values[0] : made.values[0];
    return made;
}

#include "random/passes.glsl"
