// The built-in functions that GLSL defines by a formula, for vectors and matrices too.

double soft_inversesqrt(const double x) { return 1.0lf / sqrt(x); }
double soft_fract(const double x) { return x - floor(x); }
double soft_mod(const double x, const double y) { return x - y * floor(x / y); }
double soft_mix(const double x, const double y, const double t) { return x * (1.0lf - t) + y * t; }

double soft_smoothstep(const double low, const double high, const double x) {
    double t = clamp((x - low) / (high - low), 0.0lf, 1.0lf);
    return t * t * (3.0lf - 2.0lf * t);
}

double soft_dot(const dvec2 a, const dvec2 b) { return a.x * b.x + a.y * b.y; }
double soft_dot(const dvec3 a, const dvec3 b) { return dot(a.xy, b.xy) + a.z * b.z; }
double soft_dot(const dvec4 a, const dvec4 b) { return dot(a.xyz, b.xyz) + a.w * b.w; }
dvec3 soft_cross(const dvec3 a, const dvec3 b) { return a.yzx * b.zxy - b.yzx * a.zxy; }

#define DEFINE_GEOMETRY(Vector)                                                                    \
    double soft_length(const Vector x) { return sqrt(dot(x, x)); }                                 \
    double soft_distance(const Vector a, const Vector b) { return length(a - b); }                 \
    Vector soft_normalize(const Vector x) { return x / length(x); }                                \
    Vector soft_faceforward(const Vector normal, const Vector ray, const Vector reference) {       \
        return dot(reference, ray) < 0.0lf ? normal : -normal;                                     \
    }                                                                                              \
    Vector soft_reflect(const Vector ray, const Vector normal) {                                   \
        return ray - 2.0lf * dot(normal, ray) * normal;                                            \
    }                                                                                              \
    Vector soft_refract(const Vector ray, const Vector normal, const double ratio) {               \
        double cosine = dot(normal, ray);                                                          \
        double square = 1.0lf - ratio * ratio * (1.0lf - cosine * cosine);                         \
        return square < 0.0lf ? Vector(0) : ratio * ray - (ratio * cosine + sqrt(square)) * normal; \
    }
DEFINE_GEOMETRY(double)
DEFINE_GEOMETRY(dvec2)
DEFINE_GEOMETRY(dvec3)
DEFINE_GEOMETRY(dvec4)

#define EACH(index, count) for (int index = 0; index < count; ++index)

// For C columns and R rows.
#define DEFINE_MATRIX_PRODUCT(C, R, N)                                                             \
    dmat##N##x##R soft_product(const dmat##C##x##R a, const dmat##N##x##C b) {                     \
        dmat##N##x##R result;                                                                      \
        EACH(column, N) result[column] = a * b[column];                                            \
        return result;                                                                             \
    }
#define DEFINE_MATRIX(C, R)                                                                        \
    dvec##R soft_product(const dmat##C##x##R a, const dvec##C b) {                                 \
        dvec##R sum = a[0] * b[0];                                                                 \
        EACH(column, C - 1) sum += a[column + 1] * b[column + 1];                                  \
        return sum;                                                                                \
    }                                                                                              \
    dvec##C soft_product(const dvec##R a, const dmat##C##x##R b) { return transpose(b) * a; }      \
    dmat##C##x##R soft_outer_product(const dvec##R a, const dvec##C b) {                           \
        dmat##C##x##R result;                                                                      \
        EACH(column, C) result[column] = a * b[column];                                            \
        return result;                                                                             \
    }                                                                                              \
    dmat##R##x##C soft_transpose(const dmat##C##x##R a) {                                          \
        dmat##R##x##C result;                                                                      \
        EACH(column, C) EACH(row, R) result[row][column] = a[column][row];                         \
        return result;                                                                             \
    }                                                                                              \
    DEFINE_MATRIX_PRODUCT(C, R, 2) DEFINE_MATRIX_PRODUCT(C, R, 3) DEFINE_MATRIX_PRODUCT(C, R, 4)
#define DEFINE_MATRICES(C) DEFINE_MATRIX(C, 2) DEFINE_MATRIX(C, 3) DEFINE_MATRIX(C, 4)
DEFINE_MATRICES(2)
DEFINE_MATRICES(3)
DEFINE_MATRICES(4)

double cofactor(const dmat2 a, const int column, const int row) {
    return mix(a[1 - column][1 - row], -a[1 - column][1 - row], column != row);
}

#define DEFINE_COFACTOR(N, Minor)                                                                  \
    double cofactor(const dmat##N a, const int column, const int row) {                            \
        Minor minor;                                                                               \
        EACH(i, N - 1) EACH(j, N - 1) minor[i][j] = a[i + int(i >= column)][j + int(j >= row)];    \
        double value = determinant(minor);                                                         \
        return mix(value, -value, (column + row & 1) != 0);                                        \
    }
DEFINE_COFACTOR(3, dmat2)
DEFINE_COFACTOR(4, dmat3)

#define DEFINE_SQUARE(N)                                                                           \
    double soft_determinant(const dmat##N a) {                                                     \
        double sum = 0.0lf;                                                                        \
        EACH(row, N) sum += a[0][row] * cofactor(a, 0, row);                                       \
        return sum;                                                                                \
    }                                                                                              \
    dmat##N soft_inverse(const dmat##N a) {                                                        \
        double divisor = determinant(a);                                                           \
        dmat##N result;                                                                            \
        [[dont_unroll]] EACH(at, N * N) {                                                          \
            result[at % N][at / N] = cofactor(a, at / N, at % N) / divisor;                        \
        }                                                                                          \
        return result;                                                                             \
    }
DEFINE_SQUARE(2)
DEFINE_SQUARE(3)
DEFINE_SQUARE(4)
