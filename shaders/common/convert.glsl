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

// By bits, since a comparison may take a subnormal for zero.
bool is_nonzero(float x) { return floatBitsToUint(x) << 1 != 0u; }
bool is_nonzero(double x) { return doubleBitsToUint64(x) << 1 != 0ul; }
bool is_nonzero(vec2 z) { return is_nonzero(z.x) || is_nonzero(z.y); }
bool is_nonzero(dvec2 z) { return is_nonzero(z.x) || is_nonzero(z.y); }
