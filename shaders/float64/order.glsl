// Comparisons, and the functions that choose by them.

bool soft_isnan(const double x) { return is_nan(x); }
bool soft_isinf(const double x) { return magnitude_of(x) == INFINITY_BITS; }

// An integer in the order of the numbers, and the same for both zeros.
int64_t ordinal(const double x) {
    return int64_t(mix(magnitude_of(x), -magnitude_of(x), sign_of(x) != 0u));
}

#define if_ordered(a, b, holds) all(bvec3(!is_nan(a), !is_nan(b), holds))

bool soft_less(const double a, const double b) { return if_ordered(a, b, ordinal(a) < ordinal(b)); }

bool soft_less_equal(const double a, const double b) {
    return if_ordered(a, b, ordinal(a) <= ordinal(b));
}

bool soft_equal(const double a, const double b) {
    bool are_zero = (magnitude_of(a) | magnitude_of(b)) == 0ul;
    bool are_same = all(bvec2(bits_of(a) == bits_of(b), !is_nan(a)));
    return are_zero || are_same;
}

bool soft_not_equal(const double a, const double b) { return !(a == b); }
bool soft_greater(const double a, const double b) { return b < a; }
bool soft_greater_equal(const double a, const double b) { return b <= a; }

// GLSL leaves NaN open. Here it loses, as it does in hardware.
double soft_min(const double a, const double b) { return mix(a, b, any(bvec2(b < a, is_nan(a)))); }
double soft_max(const double a, const double b) { return mix(a, b, any(bvec2(a < b, is_nan(a)))); }

double soft_clamp(const double x, const double low, const double high) {
    return min(max(x, low), high);
}

double soft_step(const double edge, const double x) { return mix(1.0lf, 0.0lf, x < edge); }

double soft_sign(const double x) {
    return mix(with_high_bits(bits_of(1.0lf), sign_of(x)), 0.0lf, magnitude_of(x) == 0ul);
}
