// Products are left unfused, as SciPy's are, so that a sequential run gives SciPy's bits.

T times(T a, T b) {
#if T_IS_COMPLEX
    return T(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
#else
    return a * b;
#endif
}
