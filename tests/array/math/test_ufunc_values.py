"""NumPy's elementwise functions beyond the standard: their dtypes, values and special cases."""

import itertools

import numpy as np
import pytest

import grilly.array as xp
from support import COMPLEX, FLOATS, assert_same, check, running_in, sample

EXACT_FLOAT = ["fabs", "rint", "spacing", "frexp", "modf", "heaviside", "fmod", "fmax", "fmin"]
ROUNDED = ["cbrt", "exp2", "degrees", "radians", "logaddexp2", "float_power"]
INTEGER = ["bitwise_count", "gcd", "lcm", "fmod", "fmax", "fmin", "divmod"]
ORDERING = ["less", "less_equal", "greater", "greater_equal", "maximum", "minimum", "fmax", "fmin"]


@pytest.fixture(params=["cpu", "fused"])
def mode(request):
    with running_in(request.param):
        yield request.param


def special_floats(dtype, subnormals=True):
    info = np.finfo(dtype)
    sizes = [0, 0.5, 1, 1.5, 2, 2.5, 8, 27, 1000.25, info.max, info.smallest_normal, np.inf]
    sizes += [info.smallest_subnormal, 0.75 * info.smallest_normal] * subnormals
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)


def operands(ufunc, special, usual):
    """Every pair of special values, and then usual ones."""
    picked = np.array(list(itertools.product(special, repeat=ufunc.nin)), special.dtype).T
    return [np.concatenate([own, np.roll(usual, at)]) for at, own in enumerate(picked)]


def spread(dtype, exponents):
    return (sample(2000, "float64") * 2.0 ** np.resize(exponents, 2000)).astype(dtype)


@pytest.mark.parametrize("dtype", ["float16", *FLOATS])
@pytest.mark.parametrize("name", EXACT_FLOAT)
def test_exact_functions_of_floats(name, dtype, mode):
    compares = name in ("fmax", "fmin")
    special = special_floats(dtype, subnormals=not compares)
    if compares:
        special = special[~((special == 0) & np.signbit(special))]  # processors differ on zeros
    values = operands(getattr(np, name), special, spread(dtype, range(-12, 12)))
    check(lambda xp, *values: getattr(xp, name)(*values), *values)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ROUNDED)
@np.errstate(all="ignore")
def test_rounded_functions_of_floats(name, dtype, mode):
    ufunc, info = getattr(np, name), np.finfo(dtype)
    exponents = range(-120, 120) if name == "cbrt" else range(-4, 10)
    special = special_floats(dtype, subnormals=name in ("cbrt", "exp2"))
    values = operands(ufunc, special, spread(dtype, exponents))
    expected = ufunc(*(x.astype(np.longdouble) for x in values)).astype(ufunc(*values).dtype)
    # The terms of logaddexp2 can cancel, and products that underflow may be flushed.
    atol = {"logaddexp2": 4 * info.eps, "cbrt": 0}.get(name, info.smallest_normal)
    actual = getattr(xp, name)(*map(xp.asarray, values))
    # On the host the error is that of the C library.
    assert_same(actual, expected, ulps=4 if mode in ("cpu", "relaxed") else 2, atol=atol)
    zeros = (values[0] == 0) & (expected == 0)
    assert np.array_equal(np.signbit(xp.asnumpy(actual))[zeros], np.signbit(expected)[zeros])


@pytest.mark.parametrize("dtype", FLOATS)
def test_powers_of_two_and_cubes_are_exact(dtype, fused):
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    assert_same(xp.exp2(xp.asarray(exponents, dtype=dtype)), np.ldexp(np.ones(1, dtype), exponents))
    roots = np.arange(-250, 250, dtype=dtype)
    assert_same(xp.cbrt(xp.asarray(roots * roots * roots)), roots)
    assert float(xp.rad2deg(xp.asarray(np.pi, dtype=dtype))) == 180


@pytest.mark.parametrize(
    "dtypes", [("float16", "int8"), ("float32", "int64"), ("float64", "int32")]
)
def test_ldexp(dtypes, mode):
    limits = np.iinfo(dtypes[1])
    exponents = [*range(max(limits.min, -2200), min(limits.max, 2200), 7), limits.min, limits.max]
    x = np.concatenate([special_floats(dtypes[0]), sample(9, dtypes[0])])
    check(
        lambda xp, x, n: (xp.ldexp(x[:, None], n), xp.ldexp(x, 3)),
        x,
        np.array(exponents, dtypes[1]),
    )
    with pytest.raises(TypeError, match="ldexp is not defined"):
        xp.ldexp(xp.asarray(x), 0.5)


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64"])
@pytest.mark.parametrize("name", INTEGER)
def test_functions_of_integers(name, dtype, mode):
    limits = np.iinfo(dtype)
    special = np.array([0, 1, 6, 12, -1, -18, limits.min, limits.max]).astype(dtype)
    values = operands(getattr(np, name), special, sample(500, dtype) // 4 * 4)
    check(lambda xp, *values: getattr(xp, name)(*values), *values)


def test_integers_and_bfloat16_become_the_floats_that_numpy_chooses(mode):
    check(lambda xp, x: (xp.fabs(x), xp.rint(x), *xp.frexp(x), *xp.modf(x)), sample(9, "int16"))
    x = xp.asarray([1.5, -256.0], dtype=xp.bfloat16)
    results = [xp.spacing(x), xp.ldexp(x, 2), xp.frexp(x)[0], xp.modf(x)[0], xp.fmod(x, 1)]
    assert {result.dtype for result in results} == {x.dtype}
    expected = [[2**-7, -2], [6, -1024], [0.75, -0.5], [0.5, 0], [0.5, 0]]
    assert [result.tolist() for result in results] == expected


@np.errstate(all="ignore")
def test_complex_exp2_and_rint(mode):
    z = sample(500, "complex64") * 3
    expected = np.exp2(z.astype("complex128"))
    error = abs(xp.asnumpy(xp.exp2(xp.asarray(z))) - expected) / abs(expected)
    assert error.max() < (2 if mode == "fused" else 8) * np.finfo("float32").eps
    parts = [0, np.inf, -np.inf, np.nan, 1]
    special = np.array([complex(a, b) for a in parts for b in parts[:2] + parts[3:]], "complex64")
    check(lambda xp, z: abs(xp.exp2(z).real) + abs(xp.exp2(z).imag), special, ulps=4)
    check(lambda xp, z: xp.rint(z), z)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_numbers_are_ordered_by_their_real_parts_first(dtype, mode):
    parts = [-np.inf, -1, 2, np.inf, np.nan]
    z = np.array([complex(a, b) for a in parts for b in parts], dtype)
    check(lambda xp, z: [getattr(xp, name)(z[:, None], z) for name in ORDERING], z)


def test_complex_reductions_use_that_order(mode):
    z = np.round(sample((3, 700), "complex64") * 2) + 0
    z[1, 400] = complex(0, np.nan)
    z[2] = complex(-np.inf, -5)
    names = ["max", "min", "argmax", "argmin"]
    check(lambda xp, z: [getattr(xp, name)(z, axis=1) for name in names], z)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_round_to_decimals(dtype, mode):
    x = np.concatenate([sample(300, dtype) * 500, np.array([0.125, 2.5, 250, np.nan], dtype)])
    check(lambda xp, x: [xp.round(x, 2), xp.around(x, decimals=-2), xp.round(x, 25)], x)


def test_round_integers_and_into_out(mode):
    x = np.arange(-120, 121, 5, dtype="int16")
    check(lambda xp, x: [xp.round(x, digits) for digits in (3, -1, -2, -30)], x)
    assert int(xp.round(xp.asarray(2**62 + 11), -1)) == round(2**62 + 11, -1)
    check(lambda xp, x: xp.round(x, 1, x), sample(9))


def test_clip_takes_numpys_spellings(mode):
    check(lambda xp, x: (xp.clip(x, a_min=-1, a_max=None), xp.clip(x, 0, 1, x)), sample(9))
    with pytest.raises(ValueError, match="not both"):
        xp.clip(xp.ones(2), 0, a_min=1)
