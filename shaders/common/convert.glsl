// Conversions that GLSL's own cannot be trusted with. A float that does not fit, or NaN, gives the
// lowest integer, as NumPy does on x86-64; narrower and unsigned integers wrap from there.

#define LOWEST_INT64 (-0x7FFFFFFFFFFFFFFFl - 1l)

int to_int32(float x) { return abs(x) < 2147483648.0 ? int(x) : int(0x80000000u); }
int to_int32(double x) { return abs(x) < 2147483648.0lf ? int(x) : int(0x80000000u); }

int64_t to_int64(float x) { return abs(x) < 9223372036854775808.0 ? int64_t(x) : LOWEST_INT64; }
int64_t to_int64(double x) { return abs(x) < 9223372036854775808.0lf ? int64_t(x) : LOWEST_INT64; }

uint64_t to_uint64(float x) {
    bool high = x >= 9223372036854775808.0;
    return uint64_t(to_int64(high ? x - 9223372036854775808.0 : x) ^ (high ? LOWEST_INT64 : 0l));
}

uint64_t to_uint64(double x) {
    bool high = x >= 9223372036854775808.0lf;
    return uint64_t(to_int64(high ? x - 9223372036854775808.0lf : x) ^ (high ? LOWEST_INT64 : 0l));
}

// int64_t(x). On lavapipe (Mesa 22.3.6), int64_t(x) < 0 is false for a negative x.
int64_t widen(int x) { return int64_t(uint64_t(uint(x >> 31)) << 32 | uint64_t(uint(x))); }

// double(x) and float(x), but for float's subnormals, which the hardware may take for zero. Their
// bits count units of 2^-149, and that is the spacing of the doubles from 2^-97 on.
#if HAS_PRESERVES_SUBNORMALS32 || !HAS_FLOAT64
double to_other_precision(float x) { return double(x); }
float to_other_precision(double x) { return float(x); }
#else
#define SUBNORMAL_SHIFT 0x39E0000000000000ul

double to_other_precision(float x) {
    uint magnitude = floatBitsToUint(x) & 0x7FFFFFFFu;
    double wide = double(x);
    [[dont_flatten]] if (magnitude - 1u < 0x007FFFFFu) {
        wide = uint64BitsToDouble(SUBNORMAL_SHIFT | magnitude) - uint64BitsToDouble(SUBNORMAL_SHIFT);
        wide = floatBitsToInt(x) < 0 ? -wide : wide;
    }
    return wide;
}

float to_other_precision(double x) {
    float narrow = float(x);
    [[dont_flatten]] if ((floatBitsToUint(narrow) & 0x7F800000u) == 0u) {
        uint units = uint(doubleBitsToUint64(abs(x) + uint64BitsToDouble(SUBNORMAL_SHIFT)));
        narrow = uintBitsToFloat(units | (uint(doubleBitsToUint64(x) >> 32) & 0x80000000u));
    }
    return narrow;
}
#endif

dvec2 to_other_precision(vec2 z) { return dvec2(to_other_precision(z.x), to_other_precision(z.y)); }
vec2 to_other_precision(dvec2 z) { return vec2(to_other_precision(z.x), to_other_precision(z.y)); }

// By bits, since a comparison may take a subnormal for zero.
bool is_nonzero(float x) { return floatBitsToUint(x) << 1 != 0u; }
bool is_nonzero(double x) { return doubleBitsToUint64(x) << 1 != 0ul; }
bool is_nonzero(vec2 z) { return is_nonzero(z.x) || is_nonzero(z.y); }
bool is_nonzero(dvec2 z) { return is_nonzero(z.x) || is_nonzero(z.y); }
