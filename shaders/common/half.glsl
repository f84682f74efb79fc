// float16 and bfloat16 to and from float, rounding to nearest even. Vulkan leaves the rounding of
// packHalf2x16, and its treatment of subnormals, to the driver, so it serves only where they are known.

// A NaN keeps its sign, and as much of its payload as fits.
uint float16_nan_bits(float nan) {
    uint wide = floatBitsToUint(nan);
    return max(wide >> 13 & 0x7FFFu, 0x7C01u) | (wide >> 16 & 0x8000u);
}

#if HAS_IEEE_FLOAT16
// NVIDIA's driver 580 drops a packing that is unpacked again, and the rounding with it. No grid has
// a third axis, so the factor is a one that it cannot see through.
uint float16_packed(float value) { return packHalf2x16(vec2(value, 0)) * gl_NumWorkGroups.z; }

float float16_from_bits(uint bits) {
    float value = unpackHalf2x16(bits).x;
    return isnan(value) ? intBitsToFloat(int(bits << 16) >> 3 | 0x70000000) : value;
}

uint float16_to_bits(float value) {
    return isnan(value) ? float16_nan_bits(value) : float16_packed(value);
}

float float16_round(float value) {
    uint wide = floatBitsToUint(value);
    uint nan = max(wide & 0x7FFFE000u, 0x7F802000u) | (wide & 0x80000000u);
    return isnan(value) ? uintBitsToFloat(nan) : unpackHalf2x16(float16_packed(value)).x;
}
#else
float float16_from_bits(uint bits) {
    uint magnitude = bits & 0x7FFFu;
    uint rebias = magnitude >= 0x7C00u ? 0x70000000u : 0x38000000u;
    uint subnormal = floatBitsToUint(float(magnitude) * 5.9604644775390625e-8);
    uint wide = magnitude < 0x0400u ? subnormal : (magnitude << 13) + rebias;
    return uintBitsToFloat(wide | (bits & 0x8000u) << 16);
}

uint float16_to_bits(float value) {
    uint wide = floatBitsToUint(value) & 0x7FFFFFFFu;
    uint normal = min((wide - 0x38000000u + 0xFFFu + ((wide >> 13) & 1u)) >> 13, 0x7C00u);
    // One half has the spacing of float16's subnormals, so the addition does the rounding.
    uint subnormal = floatBitsToUint(uintBitsToFloat(wide) + 0.5) - 0x3F000000u;
    uint magnitude = wide < 0x38800000u ? subnormal : normal;
    uint bits = magnitude | ((floatBitsToUint(value) >> 16) & 0x8000u);
    return wide > 0x7F800000u ? float16_nan_bits(value) : bits;
}

float float16_round(float value) { return float16_from_bits(float16_to_bits(value)); }
#endif

uint bfloat16_to_bits(float value) {
    uint wide = floatBitsToUint(value);
    if ((wide & 0x7FFFFFFFu) > 0x7F800000u) {
        return (wide >> 16) | ((wide & 0x7F0000u) == 0u ? 0x40u : 0u);
    }
    return (wide + 0x7FFFu + ((wide >> 16) & 1u)) >> 16;
}

// Rounds to odd, so that rounding the result again to float16 equals rounding once.
float narrow_to_odd(double value) {
    float nearest = float(value);
    if (double(nearest) == value || isnan(nearest)) {
        return nearest;
    }
    uint toward_zero = floatBitsToUint(nearest) - uint(abs(double(nearest)) > abs(value));
    return uintBitsToFloat(toward_zero | 1u);
}
