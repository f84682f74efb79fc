"""Infinities, NaNs, signed zeros and branch cuts, on the host and in shaders."""

import itertools

import numpy as np
import pytest

import grilly.array as xp
from support import COMPLEX, FLOATS, HALVES, INTEGERS, assert_same, check

# The host warns of these values, as NumPy does.
pytestmark = [
    pytest.mark.usefixtures("mode"),
    pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning"),
]

inf, nan, pi = np.inf, np.nan, np.pi
MAGNITUDES = [0.0, 0.5, 1.0, 2.0, 2.5, 3.0, inf]
VALUES = [*MAGNITUDES, *(-magnitude for magnitude in MAGNITUDES), nan]

# The standard's special cases in the upper half plane, as "real imaginary -> real imaginary".
# An operand "finite" is any nonzero finite number, and "positive" any such positive one. In a
# result, "±" leaves the sign open, and "cis" takes it from the cosine or sine of the operand.
COMPLEX_CASES = {
    "acos": """0 0 -> pi/2 -0; -0 0 -> pi/2 -0; 0 nan -> pi/2 nan; -0 nan -> pi/2 nan;
        finite inf -> pi/2 -inf; 0 inf -> pi/2 -inf; finite nan -> nan nan;
        -inf positive -> pi -inf; inf positive -> 0 -inf; -inf inf -> 3pi/4 -inf;
        inf inf -> pi/4 -inf; inf nan -> nan ±inf; -inf nan -> nan ±inf; nan finite -> nan nan;
        nan 0 -> nan nan; nan inf -> nan -inf""",
    "acosh": """0 0 -> 0 pi/2; -0 0 -> 0 pi/2; finite inf -> inf pi/2; finite nan -> nan nan;
        0 nan -> nan ±pi/2; -inf positive -> inf pi; inf positive -> inf 0; -inf inf -> inf 3pi/4;
        inf inf -> inf pi/4; inf nan -> inf nan; -inf nan -> inf nan; nan finite -> nan nan;
        nan inf -> inf nan""",
    "asinh": """0 0 -> 0 0; positive inf -> inf pi/2; finite nan -> nan nan; 0 nan -> nan nan;
        inf positive -> inf 0; inf inf -> inf pi/4; nan 0 -> nan 0; nan finite -> nan nan;
        nan inf -> ±inf nan""",
    "atanh": """0 0 -> 0 0; 0 nan -> 0 nan; 1 0 -> inf 0; positive inf -> 0 pi/2;
        finite nan -> nan nan; inf positive -> 0 pi/2; inf inf -> 0 pi/2; inf nan -> 0 nan;
        nan finite -> nan nan; nan 0 -> nan nan; nan inf -> ±0 pi/2""",
    "cosh": """0 0 -> 1 0; 0 inf -> nan ±0; 0 nan -> nan ±0; finite inf -> nan nan;
        finite nan -> nan nan; inf 0 -> inf 0; inf finite -> cis*inf cis*inf; inf inf -> ±inf nan;
        inf nan -> inf nan; nan 0 -> nan ±0; nan finite -> nan nan""",
    "exp": """0 0 -> 1 0; -0 0 -> 1 0; finite inf -> nan nan; finite nan -> nan nan;
        inf 0 -> inf 0; -inf finite -> cis*0 cis*0; inf finite -> cis*inf cis*inf;
        -inf inf -> ±0 ±0; inf inf -> ±inf nan; -inf nan -> ±0 ±0; inf nan -> ±inf nan;
        nan 0 -> nan 0; nan finite -> nan nan; nan inf -> nan nan""",
    "expm1": """0 0 -> 0 0; -0 0 -> 0 0; finite inf -> nan nan; finite nan -> nan nan;
        inf 0 -> inf 0; -inf finite -> -1 cis*0; inf finite -> cis*inf cis*inf; -inf inf -> -1 ±0;
        inf inf -> ±inf nan; -inf nan -> -1 ±0; inf nan -> ±inf nan; nan 0 -> nan 0;
        nan finite -> nan nan""",
    "log": """-0 0 -> -inf pi; 0 0 -> -inf 0; finite inf -> inf pi/2; finite nan -> nan nan;
        -inf positive -> inf pi; inf positive -> inf 0; -inf inf -> inf 3pi/4; inf inf -> inf pi/4;
        inf nan -> inf nan; -inf nan -> inf nan; nan finite -> nan nan; nan inf -> inf nan""",
    "log1p": """-1 0 -> -inf 0; finite inf -> inf pi/2; finite nan -> nan nan;
        -inf positive -> inf pi; inf positive -> inf 0; -inf inf -> inf 3pi/4; inf inf -> inf pi/4;
        inf nan -> inf nan; -inf nan -> inf nan; nan finite -> nan nan; nan inf -> inf nan""",
    "sign": "0 0 -> ±0 ±0; -0 0 -> ±0 ±0; nan inf -> nan nan; inf nan -> nan nan; 0 nan -> nan nan",
    "sinh": """0 0 -> 0 0; 0 inf -> ±0 nan; 0 nan -> ±0 nan; positive inf -> nan nan;
        positive nan -> nan nan; inf 0 -> inf 0; inf positive -> cis*inf cis*inf;
        inf inf -> ±inf nan; inf nan -> ±inf nan; nan 0 -> nan 0; nan finite -> nan nan""",
    "sqrt": """0 0 -> 0 0; -0 0 -> 0 0; finite inf -> inf inf; -inf inf -> inf inf;
        nan inf -> inf inf; finite nan -> nan nan; -inf positive -> 0 inf; inf positive -> inf 0;
        -inf nan -> nan ±inf; inf nan -> inf nan; nan finite -> nan nan""",
    "tanh": """0 0 -> 0 0; finite inf -> nan nan; 0 inf -> 0 nan; finite nan -> nan nan;
        0 nan -> 0 nan; inf positive -> 1 0; inf inf -> 1 ±0; inf nan -> 1 ±0; nan 0 -> nan 0;
        nan finite -> nan nan""",
}
ODD = {"asinh": "asin", "atanh": "atan", "sinh": "sin", "tanh": "tan"}
ELEMENTARY = [
    *("acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "exp", "expm1"),
    *("log", "log1p", "log2", "log10", "reciprocal", "sin", "sinh", "sqrt", "tan", "tanh"),
]


def grid(values, dtype):
    return tuple(axis.ravel() for axis in np.meshgrid(*[np.array(values).astype(dtype)] * 2))


def join(real, imaginary, dtype):
    joined = np.empty(len(real), dtype)
    joined.real, joined.imag = real, imaginary
    return joined


def evaluate(name, *values):
    return xp.asnumpy(getattr(xp, name)(*map(xp.asarray, values)))


def assert_special(actual, expected, operands, open_sign=False):
    """NaN, infinities and zeros agree exactly, with their signs, and other values to 4 ulp."""
    tolerance = 4 * xp.finfo(actual.dtype).eps
    actual, expected = actual.astype(float), np.asarray(expected).astype(float)
    actual, expected = (np.where(open_sign, abs(part), part) for part in (actual, expected))
    agree = np.isclose(actual, expected, rtol=tolerance, atol=0)
    agree &= np.signbit(actual) == np.signbit(expected)
    wrong = ~np.where(np.isnan(expected), np.isnan(actual), agree)
    shown = [operand[wrong] for operand in operands]
    assert not wrong.any(), f"at {shown}: {actual[wrong]}, not {expected[wrong]}"


def parse_cases(name):
    """Columns: the operand's two parts, the result's two, and whether their signs are open."""
    ranges = {"positive": [0.5, 2.0, 4.0, 5.5], "finite": [0.5, 2.0, 4.0, -0.5, -2.0, -4.0]}
    angles = {"pi": pi, "pi/2": pi / 2, "pi/4": pi / 4, "3pi/4": 3 * pi / 4}

    def value(word, cis):
        word = word.removeprefix("±")
        return cis * float(word[4:]) if word.startswith("cis*") else float(angles.get(word, word))

    rows = []
    for case in [*COMPLEX_CASES[name].split(";"), "nan nan -> nan nan"]:
        a, b, _, real, imaginary = case.split()
        for x, y in itertools.product(*(ranges.get(word) or [float(word)] for word in (a, b))):
            angle = y if np.isfinite(y) else 0
            result = value(real, np.cos(angle)), value(imaginary, np.sin(angle))
            rows.append((x, y, *result, "±" in real, "±" in imaginary))
    return map(np.array, zip(*rows, strict=True))


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", COMPLEX_CASES)
def test_complex_special_cases_follow_the_standard(name, dtype):
    x, y, real, imaginary, open_real, open_imaginary = parse_cases(name)

    def expect(function, operand, result, open_signs=(open_real, open_imaginary)):
        z = join(*operand, dtype)
        actual = evaluate(function, z)
        assert_special(actual.real, result[0], [z], open_signs[0])
        assert_special(actual.imag, result[1], [z], open_signs[1])

    expect(name, (x, y), (real, imaginary))
    expect(name, (x, -y), (real, -imaginary))
    if name in ODD:
        expect(name, (-x, -y), (-real, -imaginary))
        # The circular function is -i f(iz).
        expect(ODD[name], (y, -x), (imaginary, -real), (open_imaginary, open_real))
    if name == "cosh":
        expect(name, (-x, -y), (real, imaginary))
        expect("cos", (y, -x), (real, imaginary))
    if name == "log":
        expect("log2", (x, y), (real / np.log(2), imaginary / np.log(2)))
        expect("log10", (x, y), (real / np.log(10), imaginary / np.log(10)))


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", ELEMENTARY)
def test_the_sign_of_zero_picks_the_side_of_an_axis(name, dtype):
    x, y = grid([0.0, -0.0, 0.5, -0.5, 3.0, -3.0], float)
    z = join(x, y, dtype)[(x == 0) != (y == 0)]
    actual, expected = evaluate(name, z), getattr(np, name)(z.astype(complex))
    # A part is exactly zero here, or not small; only its sign is at stake.
    for part in (np.real, np.imag):
        np.testing.assert_array_equal(np.signbit(part(actual)), np.signbit(part(expected)))
    np.testing.assert_allclose(actual, expected, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_division_has_numpys_infinities_and_zeros(dtype):
    z = join(*grid([0.0, -0.0, 1.0, -2.0, inf, -inf, nan], float), dtype)
    a, b = (axis.ravel() for axis in np.meshgrid(z, z))
    with np.errstate(all="ignore"):
        expected = a / b
    actual = evaluate("divide", a, b)
    assert_special(actual.real, expected.real, [a, b])
    assert_special(actual.imag, expected.imag, [a, b])


@pytest.mark.parametrize("dtype", COMPLEX)
def test_the_complex_reciprocal_is_numpys_except_at_zero(dtype):
    z = join(*grid([0.0, -0.0, 1.0, -2.0, inf, -inf, nan], float), dtype)
    with np.errstate(all="ignore"):
        expected = np.where(z == 0, 1 / z, np.reciprocal(z))
    actual = evaluate("reciprocal", z)
    assert_special(actual.real, expected.real, [z])
    assert_special(actual.imag, expected.imag, [z])


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_powers_of_zero_and_to_zero(dtype):
    base = np.array([0, 0, 0, 0, 0, nan, inf, 2], dtype)
    exponent = np.array([0, 3, 1 + 1j, -1, 1j, 0, 0, nan], dtype)
    undefined = complex(nan, nan)
    expected = np.array([1, 0, 0, undefined, undefined, 1, 1, undefined], dtype)
    assert_same(xp.pow(xp.asarray(base), xp.asarray(exponent)), expected)


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", ["abs", "isfinite", "isinf", "isnan"])
def test_either_part_can_make_a_complex_number_special(name, dtype):
    z = join(*grid([0, -0.0, -3, inf, -inf, nan], float), dtype)
    check(lambda xp, z: getattr(xp, name)(z), z, ulps=4)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", [*ELEMENTARY, "abs", "ceil", "floor", "round", "sign", "trunc"])
def test_real_special_cases_of_one_operand(name, dtype):
    x = np.array([*VALUES, np.finfo(dtype).max, np.finfo(dtype).min], dtype)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x.astype(float)).astype(dtype)
    assert_special(evaluate(name, x), expected, [x])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "name",
    ["add", "atan2", "copysign", "divide", "hypot", "multiply", "nextafter", "pow", "remainder"],
)
def test_real_special_cases_of_two_operands(name, dtype):
    a, b = grid(VALUES, dtype)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(a, b)
    assert_special(evaluate(name, a, b), expected, [a, b])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ["logaddexp", "maximum", "minimum"])
def test_nan_beats_infinity(name, dtype):
    check(lambda xp, a, b: getattr(xp, name)(a, b), *grid([3, inf, -inf, nan], dtype), ulps=4)


@pytest.mark.parametrize("dtype", FLOATS + HALVES)
def test_floor_divide_is_true_division_where_an_operand_is_infinite(dtype):
    a, b = grid(VALUES, float)
    with np.errstate(all="ignore"):
        expected = np.where(np.isinf(a) | np.isinf(b), a / b, a // b)
    assert_special(evaluate("floor_divide", a.astype(dtype), b.astype(dtype)), expected, [a, b])


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_scalar_power_of_one_half_is_not_a_square_root(dtype):
    x = xp.asarray([-inf, -0.0, -1.0, 4.0], dtype=dtype)
    assert_same(x**0.5, np.array([inf, 0.0, nan, 2.0], dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_large_exponents_keep_their_parity(dtype):
    top = 2.0 ** (np.finfo(dtype).nmant + 1)
    exponent = np.array([top - 1, top - 2, top, top / 4 + 0.5, 1 - top, np.finfo(dtype).max], dtype)
    assert_same(xp.pow(-1.0, xp.asarray(exponent)), np.array([-1, 1, 1, nan, -1, 1], dtype))


@pytest.mark.parametrize("dtype", FLOATS + HALVES)
def test_sign_operations_reach_the_sign_of_a_nan(dtype):
    x = xp.asarray(np.array([nan, -nan, 0.0, -0.0, inf, -inf]).astype(dtype))
    assert xp.signbit(x).tolist() == [False, True] * 3
    assert xp.signbit(-x).tolist() == [True, False] * 3
    assert xp.signbit(xp.abs(x)).tolist() == [False] * 6
    assert xp.signbit(xp.copysign(x, -1.0)).tolist() == [True] * 6
    assert xp.copysign(2.0, x).tolist() == [2, -2] * 3


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("target", [inf, -inf, 0.0, -0.0, 1.0, nan])
def test_nextafter_steps_through_every_16_bit_number(target, dtype):
    x = np.arange(2**16, dtype="uint16").view(dtype)
    y = np.full_like(x, target)
    with np.errstate(all="ignore"):
        expected = np.where(x == y, y, np.nextafter(x, y))
        assert_same(xp.nextafter(xp.asarray(x), xp.asarray(y)), expected)


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize(
    "name", ["floor_divide", "remainder", "pow", "bitwise_left_shift", "bitwise_right_shift"]
)
def test_integer_edges_match_numpy(name, dtype):
    limits = np.iinfo(dtype)
    edges = [0, 1, -1, 2, -2, 3, -7, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65]
    edges += [limits.min, limits.min + 1, limits.max - 1, limits.max]
    a, b = grid(np.array([edge for edge in edges if edge >= limits.min], dtype), dtype)
    check(lambda xp, a, b: getattr(xp, name)(a, b), a, np.maximum(b, 0) if name == "pow" else b)
