// The larger and the smaller of two numbers. A NaN on either side wins, which the
// built-in max and min leave open.

#include "math/order.glsl"

float math_maximum(float a, float b) { return math_less(b, a) || isnan(a) ? a : b; }
double math_maximum(double a, double b) { return math_less(b, a) || isnan(a) ? a : b; }
int math_maximum(int a, int b) { return max(a, b); }
uint math_maximum(uint a, uint b) { return max(a, b); }
int64_t math_maximum(int64_t a, int64_t b) { return max(a, b); }
uint64_t math_maximum(uint64_t a, uint64_t b) { return max(a, b); }

float math_minimum(float a, float b) { return math_less(a, b) || isnan(a) ? a : b; }
double math_minimum(double a, double b) { return math_less(a, b) || isnan(a) ? a : b; }
int math_minimum(int a, int b) { return min(a, b); }
uint math_minimum(uint a, uint b) { return min(a, b); }
int64_t math_minimum(int64_t a, int64_t b) { return min(a, b); }
uint64_t math_minimum(uint64_t a, uint64_t b) { return min(a, b); }

// Here a NaN loses, unless both are.
float math_fmax(float a, float b) { return math_less(b, a) || isnan(b) ? a : b; }
double math_fmax(double a, double b) { return math_less(b, a) || isnan(b) ? a : b; }
float math_fmin(float a, float b) { return math_less(a, b) || isnan(b) ? a : b; }
double math_fmin(double a, double b) { return math_less(a, b) || isnan(b) ? a : b; }
