// Loads and stores of 1, 2, 4, 8 or 16 raw bytes, singly or as an aligned quad.
//
// Every access computes its own 64-bit address: on NVIDIA's driver 580, indexing a buffer
// reference past 4 GiB reaches the wrong place.

layout(buffer_reference, std430, buffer_reference_align = 4) buffer Word { uint value; };
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Words2 { uvec2 value; };
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Words4 { uvec4 value; };
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Long { uint64_t value; };
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Longs2 { u64vec2 value; };

uint64_t address_of(uint64_t base, Index index, int item_bytes) {
    return base + uint64_t(int64_t(index) * item_bytes);
}

#if HAS_SMALL_STORAGE
layout(buffer_reference, std430, buffer_reference_align = 1) buffer Byte { uint8_t value; };
layout(buffer_reference, std430, buffer_reference_align = 2) buffer Short { uint16_t value; };

uint load_bits1(uint64_t address) { return uint(Byte(address).value); }
uint load_bits2(uint64_t address) { return uint(Short(address).value); }
void store_bits1(uint64_t address, uint bits) { Byte(address).value = uint8_t(bits); }
void store_bits2(uint64_t address, uint bits) { Short(address).value = uint16_t(bits); }
#else
uint load_part_of_word(uint64_t address, uint mask) {
    return (Word(address & ~3ul).value >> (8u * (uint(address) & 3u))) & mask;
}

// Other invocations write the rest of the word.
void store_part_of_word(uint64_t address, uint mask, uint bits) {
    uint shift = 8u * (uint(address) & 3u);
    Word word = Word(address & ~3ul);
    atomicAnd(word.value, ~((mask & ~bits) << shift));
    atomicOr(word.value, (mask & bits) << shift);
}

uint load_bits1(uint64_t address) { return load_part_of_word(address, 0xFFu); }
uint load_bits2(uint64_t address) { return load_part_of_word(address, 0xFFFFu); }
void store_bits1(uint64_t address, uint bits) { store_part_of_word(address, 0xFFu, bits); }
void store_bits2(uint64_t address, uint bits) { store_part_of_word(address, 0xFFFFu, bits); }
#endif

uint load_bits4(uint64_t address) { return Word(address).value; }
uint64_t load_bits8(uint64_t address) { return Long(address).value; }
u64vec2 load_bits16(uint64_t address) { return Longs2(address).value; }
void store_bits4(uint64_t address, uint bits) { Word(address).value = bits; }
void store_bits8(uint64_t address, uint64_t bits) { Long(address).value = bits; }
void store_bits16(uint64_t address, u64vec2 bits) { Longs2(address).value = bits; }

uint[4] load_quad_bits1(uint64_t address) {
    uint word = Word(address).value;
    return uint[4](word & 0xFFu, (word >> 8) & 0xFFu, (word >> 16) & 0xFFu, word >> 24);
}

uint[4] load_quad_bits2(uint64_t address) {
    uvec2 words = Words2(address).value;
    return uint[4](words.x & 0xFFFFu, words.x >> 16, words.y & 0xFFFFu, words.y >> 16);
}

uint[4] load_quad_bits4(uint64_t address) {
    uvec4 words = Words4(address).value;
    return uint[4](words.x, words.y, words.z, words.w);
}

uint64_t[4] load_quad_bits8(uint64_t address) {
    u64vec2 low = Longs2(address).value;
    u64vec2 high = Longs2(address + 16).value;
    return uint64_t[4](low.x, low.y, high.x, high.y);
}

u64vec2[4] load_quad_bits16(uint64_t address) {
    return u64vec2[4](load_bits16(address), load_bits16(address + 16),
                      load_bits16(address + 32), load_bits16(address + 48));
}

void store_quad_bits1(uint64_t address, uint a, uint b, uint c, uint d) {
    Word(address).value = (a & 0xFFu) | (b & 0xFFu) << 8 | (c & 0xFFu) << 16 | d << 24;
}

void store_quad_bits2(uint64_t address, uint a, uint b, uint c, uint d) {
    Words2(address).value = uvec2((a & 0xFFFFu) | b << 16, (c & 0xFFFFu) | d << 16);
}

void store_quad_bits4(uint64_t address, uint a, uint b, uint c, uint d) {
    Words4(address).value = uvec4(a, b, c, d);
}

void store_quad_bits8(uint64_t address, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    Longs2(address).value = u64vec2(a, b);
    Longs2(address + 16).value = u64vec2(c, d);
}

void store_quad_bits16(uint64_t address, u64vec2 a, u64vec2 b, u64vec2 c, u64vec2 d) {
    store_bits16(address, a);
    store_bits16(address + 16, b);
    store_bits16(address + 32, c);
    store_bits16(address + 48, d);
}
