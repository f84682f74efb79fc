// Forward transforms of 2 to 16 values in registers. `butterfly` is overloaded on their number.

#include "fft/roots.glsl"

#define ROOT_HALF T_REAL(0.7071067811865476lf)
#define SIXTEENTH_TURN T(0.9238795325112867lf, -0.3826834323650898lf)

T times_eighth_turn(T z) { return T(z.x + z.y, z.y - z.x) * ROOT_HALF; }

T scaled_add(T z, T_REAL factor, T sum) {
    return T(multiply_add(z.x, factor, sum.x), multiply_add(z.y, factor, sum.y));
}

void transform_four(inout T a, inout T b, inout T c, inout T d) {
    T even_sum = a + c;
    T even_difference = a - c;
    T odd_sum = b + d;
    T odd_difference = times_minus_i(b - d);
    a = even_sum + odd_sum;
    b = even_difference + odd_difference;
    c = even_sum - odd_sum;
    d = even_difference - odd_difference;
}

void butterfly(inout T v[2]) { v = T[2](v[0] + v[1], v[0] - v[1]); }

void butterfly(inout T v[4]) { transform_four(v[0], v[1], v[2], v[3]); }

void butterfly(inout T v[8]) {
    transform_four(v[0], v[2], v[4], v[6]);
    transform_four(v[1], v[3], v[5], v[7]);
    v[3] = times_eighth_turn(v[3]);
    v[5] = times_minus_i(v[5]);
    v[7] = times_minus_i(times_eighth_turn(v[7]));
    v = T[8](v[0] + v[1], v[2] + v[3], v[4] + v[5], v[6] + v[7],
             v[0] - v[1], v[2] - v[3], v[4] - v[5], v[6] - v[7]);
}

// As a 4 by 4 matrix: transform the columns, twiddle, transform the rows and transpose.
void butterfly(inout T v[16]) {
    transform_four(v[0], v[4], v[8], v[12]);
    transform_four(v[1], v[5], v[9], v[13]);
    transform_four(v[2], v[6], v[10], v[14]);
    transform_four(v[3], v[7], v[11], v[15]);
    v[5] = times(v[5], SIXTEENTH_TURN);
    v[6] = times_eighth_turn(v[6]);
    v[7] = times(v[7], -SIXTEENTH_TURN.yx);
    v[9] = times_eighth_turn(v[9]);
    v[10] = times_minus_i(v[10]);
    v[11] = times_minus_i(times_eighth_turn(v[11]));
    v[13] = times(v[13], -SIXTEENTH_TURN.yx);
    v[14] = times_minus_i(times_eighth_turn(v[14]));
    v[15] = times(v[15], -SIXTEENTH_TURN);
    transform_four(v[0], v[1], v[2], v[3]);
    transform_four(v[4], v[5], v[6], v[7]);
    transform_four(v[8], v[9], v[10], v[11]);
    transform_four(v[12], v[13], v[14], v[15]);
    v = T[16](v[0], v[4], v[8], v[12], v[1], v[5], v[9], v[13],
              v[2], v[6], v[10], v[14], v[3], v[7], v[11], v[15]);
}

// The cosine and sine of 2 pi k / radix, for k from 1 to radix / 2.
#define CIRCLE_3 T[1](                                                                             \
    T(-0.5lf, 0.8660254037844386lf))
#define CIRCLE_5 T[2](                                                                             \
    T(0.30901699437494745lf, 0.9510565162951535lf),                                                \
    T(-0.8090169943749475lf, 0.5877852522924731lf))
#define CIRCLE_7 T[3](                                                                             \
    T(0.6234898018587335lf, 0.7818314824680298lf),                                                 \
    T(-0.2225209339563144lf, 0.9749279121818236lf),                                                \
    T(-0.9009688679024191lf, 0.4338837391175581lf))
#define CIRCLE_11 T[5](                                                                            \
    T(0.8412535328311812lf, 0.5406408174555976lf),                                                 \
    T(0.41541501300188644lf, 0.9096319953545183lf),                                                \
    T(-0.14231483827328514lf, 0.9898214418809327lf),                                               \
    T(-0.6548607339452851lf, 0.7557495743542583lf),                                                \
    T(-0.9594929736144974lf, 0.28173255684142967lf))
#define CIRCLE_13 T[6](                                                                            \
    T(0.8854560256532099lf, 0.46472317204376856lf),                                                \
    T(0.5680647467311558lf, 0.8229838658936564lf),                                                 \
    T(0.12053668025532305lf, 0.992708874098054lf),                                                 \
    T(-0.3546048870425356lf, 0.9350162426854148lf),                                                \
    T(-0.7485107481711011lf, 0.6631226582407952lf),                                                \
    T(-0.970941817426052lf, 0.23931566428755777lf))

// Inputs j and radix - j meet the same cosines and opposite sines, and so do the outputs.
#define DEFINE_PRIME_BUTTERFLY(RADIX)                                                              \
    void butterfly(inout T v[RADIX]) {                                                             \
        T circle[RADIX / 2] = CIRCLE_##RADIX;                                                      \
        T sums[RADIX / 2];                                                                         \
        T differences[RADIX / 2];                                                                  \
        T first = v[0];                                                                            \
        [[unroll]] for (int j = 1; j <= RADIX / 2; j++) {                                          \
            sums[j - 1] = v[j] + v[RADIX - j];                                                     \
            differences[j - 1] = times_minus_i(v[j] - v[RADIX - j]);                               \
            v[0] += sums[j - 1];                                                                   \
        }                                                                                          \
        [[unroll]] for (int k = 1; k <= RADIX / 2; k++) {                                          \
            T even = scaled_add(sums[0], circle[k - 1].x, first);                                  \
            T odd = differences[0] * circle[k - 1].y;                                              \
            [[unroll]] for (int j = 2; j <= RADIX / 2; j++) {                                      \
                int power = j * k % RADIX;                                                         \
                T point = circle[min(power, RADIX - power) - 1];                                   \
                even = scaled_add(sums[j - 1], point.x, even);                                     \
                odd = scaled_add(differences[j - 1], power > RADIX / 2 ? -point.y : point.y, odd); \
            }                                                                                      \
            v[k] = even + odd;                                                                     \
            v[RADIX - k] = even - odd;                                                             \
        }                                                                                          \
    }
DEFINE_PRIME_BUTTERFLY(3)
DEFINE_PRIME_BUTTERFLY(5)
DEFINE_PRIME_BUTTERFLY(7)
DEFINE_PRIME_BUTTERFLY(11)
DEFINE_PRIME_BUTTERFLY(13)
