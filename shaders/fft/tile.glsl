// Transforms the columns of a tile in shared memory, in place, by decimation in time.
//
// The rows start in digit-reversed order and end in natural order. A butterfly writes the elements
// that it read, so a stage needs one barrier and an invocation may do any number of butterflies.

#include "fft/butterflies.glsl"
#include "fft/radices.glsl"
#include "fft/slots.glsl"

// Joins each RADIX neighbouring transforms of `span` rows into one.
#define DEFINE_STAGE(RADIX)                                                                        \
    void stage_##RADIX(uint elements, uint column_bits, uint span, Input twiddles) {               \
        uint stride = span << column_bits;                                                         \
        uint count = elements / RADIX;                                                             \
        [[dont_unroll]] for (uint at = gl_LocalInvocationID.x; at < count; at += WORKGROUP_SIZE) { \
            uint within = at % stride;                                                             \
            uint first = (at - within) * RADIX + within;                                           \
            T v[RADIX];                                                                            \
            [[unroll]] for (uint r = 0; r < RADIX; r++) {                                          \
                v[r] = tile[slot(first + r * stride)];                                             \
            }                                                                                      \
            if (span > 1) {                                                                        \
                [[unroll]] for (uint r = 1; r < RADIX; r++) {                                      \
                    v[r] = times(v[r], T_load(twiddles, int(r * span + (within >> column_bits)))); \
                }                                                                                  \
            }                                                                                      \
            butterfly(v);                                                                          \
            [[unroll]] for (uint r = 0; r < RADIX; r++) {                                          \
                tile[slot(first + r * stride)] = v[r];                                             \
            }                                                                                      \
        }                                                                                          \
    }
DEFINE_STAGE(2)
DEFINE_STAGE(3)
DEFINE_STAGE(4)
DEFINE_STAGE(5)
DEFINE_STAGE(7)
DEFINE_STAGE(8)
DEFINE_STAGE(11)
DEFINE_STAGE(13)
DEFINE_STAGE(16)

// A stage is compiled for each radix whose bit is set in RADICES.
#define HAS_RADIX(radix) (RADICES >> radix & 1)

// Every invocation must call this. It begins and ends with a barrier.
void transform_tile(uint rows, uint column_bits, uint radices, Input twiddles) {
    uint elements = rows << column_bits;
    barrier();
    [[dont_unroll]] for (uint span = 1; span < rows;) {
        uint radix = take_radix(radices);
        switch (radix) {
#if HAS_RADIX(2)
            case 2: stage_2(elements, column_bits, span, twiddles); break;
#endif
#if HAS_RADIX(3)
            case 3: stage_3(elements, column_bits, span, twiddles); break;
#endif
#if HAS_RADIX(4)
            case 4: stage_4(elements, column_bits, span, twiddles); break;
#endif
#if HAS_RADIX(5)
            case 5: stage_5(elements, column_bits, span, twiddles); break;
#endif
#if HAS_RADIX(7)
            case 7: stage_7(elements, column_bits, span, twiddles); break;
#endif
#if HAS_RADIX(8)
            case 8: stage_8(elements, column_bits, span, twiddles); break;
#endif
#if HAS_RADIX(11)
            case 11: stage_11(elements, column_bits, span, twiddles); break;
#endif
#if HAS_RADIX(13)
            case 13: stage_13(elements, column_bits, span, twiddles); break;
#endif
#if HAS_RADIX(16)
            case 16: stage_16(elements, column_bits, span, twiddles); break;
#endif
        }
        span *= radix;
        barrier();
    }
}
