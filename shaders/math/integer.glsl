// The integer operations that SPIR-V leaves undefined for some operands, with NumPy's
// results: division by zero gives zero, the minimum over -1 wraps, and a shift by
// a negative count or by the width or more moves every bit out.

#define UNSIGNED_DIVISION_BODY(Unsigned, OPERATOR)                                                 \
    Unsigned result = a OPERATOR max(b, Unsigned(1));                                              \
    return b == 0u ? Unsigned(0) : result;

uint math_floor_divide(uint a, uint b) { UNSIGNED_DIVISION_BODY(uint, /) }
uint64_t math_floor_divide(uint64_t a, uint64_t b) { UNSIGNED_DIVISION_BODY(uint64_t, /) }
uint math_remainder(uint a, uint b) { UNSIGNED_DIVISION_BODY(uint, %) }
uint64_t math_remainder(uint64_t a, uint64_t b) { UNSIGNED_DIVISION_BODY(uint64_t, %) }

// Where the signs differ, floor(a / b) = -((|a| - 1) / |b|) - 1.
#define SIGNED_FLOOR_DIVIDE_BODY(Signed, Unsigned)                                                 \
    Unsigned dividend = Unsigned(a < 0 ? -a : a);                                                  \
    Unsigned divisor = Unsigned(b < 0 ? -b : b);                                                   \
    bool negative = (a ^ b) < 0 && a != 0 && b != 0;                                               \
    Signed quotient = Signed(math_floor_divide(negative ? dividend - 1u : dividend, divisor));     \
    return negative ? ~quotient : quotient;

int math_floor_divide(int a, int b) { SIGNED_FLOOR_DIVIDE_BODY(int, uint) }
int64_t math_floor_divide(int64_t a, int64_t b) { SIGNED_FLOOR_DIVIDE_BODY(int64_t, uint64_t) }

int math_remainder(int a, int b) { return b == 0 ? 0 : a - b * math_floor_divide(a, b); }
int64_t math_remainder(int64_t a, int64_t b) {
    return b == 0 ? 0l : a - b * math_floor_divide(a, b);
}

// One step for each bit of the exponent. The caller rejects negative exponents.
#define INTEGER_POW_BODY(Integer)                                                                  \
    Integer result = Integer(1);                                                                   \
    [[dont_unroll]] for (; exponent > Integer(0); exponent >>= 1) {                                \
        result = (exponent & Integer(1)) != Integer(0) ? result * base : result;                   \
        base *= base;                                                                              \
    }                                                                                              \
    return result;

int math_pow(int base, int exponent) { INTEGER_POW_BODY(int) }
uint math_pow(uint base, uint exponent) { INTEGER_POW_BODY(uint) }
int64_t math_pow(int64_t base, int64_t exponent) { INTEGER_POW_BODY(int64_t) }
uint64_t math_pow(uint64_t base, uint64_t exponent) { INTEGER_POW_BODY(uint64_t) }

int math_bitwise_left_shift(int a, int n) { return uint(n) < 32u ? a << (n & 31) : 0; }
uint math_bitwise_left_shift(uint a, uint n) { return n < 32u ? a << (n & 31u) : 0u; }
int64_t math_bitwise_left_shift(int64_t a, int64_t n) {
    return uint64_t(n) < 64ul ? a << (int(n) & 63) : 0l;
}
uint64_t math_bitwise_left_shift(uint64_t a, uint64_t n) {
    return n < 64ul ? a << (int(n) & 63) : 0ul;
}

int math_bitwise_right_shift(int a, int n) { return a >> min(uint(n), 31u); }
uint math_bitwise_right_shift(uint a, uint n) { return n < 32u ? a >> (n & 31u) : 0u; }
int64_t math_bitwise_right_shift(int64_t a, int64_t n) { return a >> int(min(uint64_t(n), 63ul)); }
uint64_t math_bitwise_right_shift(uint64_t a, uint64_t n) {
    return n < 64ul ? a >> (int(n) & 63) : 0ul;
}
