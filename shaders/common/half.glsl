// float16 and bfloat16 to and from float, rounding to nearest even. packHalf2x16 will not do:
// Vulkan leaves its rounding, and its treatment of subnormals, to the driver.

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
    if (wide > 0x7F800000u) {
        magnitude = 0x7C00u | max((wide >> 13) & 0x3FFu, 1u);
    }
    return magnitude | ((floatBitsToUint(value) >> 16) & 0x8000u);
}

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
