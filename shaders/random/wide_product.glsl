uint64_t wide_product(uint a, uint b) {
    uvec2 halves;
    umulExtended(a, b, halves.y, halves.x);
    return packUint2x32(halves);
}

// All 128 bits of a product, the low half first.
u64vec2 wide_product(uint64_t a, uint64_t b) {
    uvec2 left = unpackUint2x32(a);
    uvec2 right = unpackUint2x32(b);
    uint64_t low = wide_product(left.x, right.x);
    uint64_t middle = wide_product(left.y, right.x) + (low >> 32);
    uint64_t other_middle = wide_product(left.x, right.y) + uint(middle);
    return u64vec2(packUint2x32(uvec2(uint(low), uint(other_middle))),
                   wide_product(left.y, right.y) + (middle >> 32) + (other_middle >> 32));
}
