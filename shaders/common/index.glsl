// Counting workgroups and elements. Index is signed, and 32 bits wide unless the launch needs 64.

// These mark how a parameter's array is used. Each is the address of its first element.
#define Input uint64_t
#define Output uint64_t
#define InOut uint64_t
#define Fault uint64_t
#define Mirror uint64_t

#if WIDE_INDEX
#define Index int64_t
#define Index4 i64vec4
#define LARGEST_INDEX 0x7FFFFFFFFFFFFFFFl

struct Divisor {
    Index value;
};

// The branch is also a guard: where a bare 64-bit quotient of `x + constant` goes into an address,
// NVIDIA's driver 580 loads from the place for `x`.
Index quotient(Index dividend, Divisor divisor) {
    if (((dividend | divisor.value) >> 32) == 0) {
        return Index(uint(dividend) / uint(divisor.value));
    }
    return Index(uint64_t(dividend) / uint64_t(divisor.value));
}
#else
#define Index int
#define Index4 ivec4
#define LARGEST_INDEX 0x7FFFFFFF

struct Divisor {
    Index value;
    uint magic;
    uint shift;
};

// The dividend must not be negative.
Index quotient(Index dividend, Divisor divisor) {
    uint high;
    uint low;
    umulExtended(uint(dividend), divisor.magic, high, low);
    return Index((high + uint(dividend)) >> divisor.shift);
}
#endif

// Whether a number lies in [0, bound).
bool is_below(Index number, Index bound) { return number >= 0 && number < bound; }

// Returns the remainder and leaves the quotient in `number`.
Index split_off(inout Index number, Divisor divisor) {
    Index rest = quotient(number, divisor);
    Index remainder = number - rest * divisor.value;
    number = rest;
    return remainder;
}

// A launch may be cut into several dispatches. This is defined where the parameters are.
Index first_workgroup();

Index workgroup_index() { return first_workgroup() + Index(gl_WorkGroupID.x); }

Index invocation_index() {
    return workgroup_index() * WORKGROUP_SIZE + Index(gl_LocalInvocationID.x);
}
