"""Every elementwise function on every dtype: what it accepts, and what it returns."""

import inspect
import operator

import array_api_strict
import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import (
    ALL,
    COMPLEX,
    FLOATS,
    HALVES,
    INTEGERS,
    SIGNED,
    assert_same,
    check,
    counting,
    in_shaders_only,
    on_device,
    sample,
)

ROUNDED_REAL = [
    *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh", "exp", "expm1"),
    *("hypot", "log", "log1p", "log2", "log10", "logaddexp", "pow", "sin", "sinh", "tan", "tanh"),
]
ROUNDED_COMPLEX = [
    *ROUNDED_REAL,
    "abs",
    "divide",
    "multiply",
    "reciprocal",
    "sign",
    "sqrt",
    "square",
]
STANDARD = {
    name: function
    for name, function in vars(array_api_strict._elementwise_functions).items()
    if name in array_api_strict.__all__
    and function.__module__ == array_api_strict._elementwise_functions.__name__
}
NAMES = sorted(set(STANDARD) - {"clip"})
BINARY = [name for name in NAMES if len(inspect.signature(STANDARD[name]).parameters) == 2]
SIZE = 1027  # more than one workgroup, and not a whole number of quads


def operands_for(name, *dtypes):
    values = [sample(SIZE, dtype, seed) for seed, dtype in enumerate(dtypes)]
    if len(values) == 2 and values[0].dtype == values[1].dtype:
        values[1][::5] = values[0][::5]
    if values[0].dtype.kind in "iu":
        values[0][::2] %= 12
    if values[-1].dtype.kind in "iu" and (name == "pow" or "shift" in name):
        values[-1] %= 70
    if name == "reciprocal" and values[0].dtype.kind in "biu":
        values[0][values[0] == 0] = 1  # NumPy's result for zero depends on the processor
    return values


def result_dtype(name, values):
    """NumPy's, or None if there is none. bfloat16 goes where float16 would."""
    stand_ins = [np.ones(1, "float16" if x.dtype == xp.bfloat16 else x.dtype) for x in values]
    try:
        dtype = getattr(np, name)(*stand_ins).dtype
    except TypeError:
        return None
    return values[0].dtype if dtype == "float16" and values[0].dtype == xp.bfloat16 else dtype


@np.errstate(all="ignore")
def assert_like_numpy(name, *values):
    function, dtype = getattr(xp, name), result_dtype(name, values)
    if dtype is None:
        with pytest.raises(TypeError, match=f"{name} is not defined for {values[0].dtype}"):
            function(*map(xp.asarray, values))
        return
    actual = function(*map(xp.asarray, values))
    is_complex = any(value.dtype.kind == "c" for value in values)
    if dtype.kind in "biu" or name not in (ROUNDED_COMPLEX if is_complex else ROUNDED_REAL):
        if dtype == xp.bfloat16 and name != "nextafter":
            values = [value.astype("float32") for value in values]
        assert_same(actual, getattr(np, name)(*values).astype(dtype))
        return
    # For shaders the reference is wider, so that NumPy's own error takes none of the tolerance.
    # On the host the results are NumPy's own.
    loop_dtype = np.result_type(*values) if is_complex else dtype
    on_host = not in_shaders_only()
    wide = loop_dtype if on_host else np.clongdouble if is_complex else np.longdouble
    expected = getattr(np, name)(*(value.astype(loop_dtype).astype(wide) for value in values))
    info = xp.finfo(dtype)
    # The terms of logaddexp can cancel, which leaves an error of their size.
    atol = 4 * info.eps if name == "logaddexp" else info.smallest_normal
    assert_same(actual, expected.astype(dtype), ulps=1 if dtype.name in HALVES else 4, atol=atol)


def test_the_namespace_has_every_elementwise_function_of_the_standard():
    assert len(STANDARD) == 67
    for name, standard in STANDARD.items():
        function = getattr(xp, name)
        ours, theirs = (
            list(inspect.signature(it).parameters.values()) for it in (function, standard)
        )
        assert [(p.name, p.kind) for p in ours[: len(theirs)]] == [(p.name, p.kind) for p in theirs]
        assert all(extra.default is not extra.empty for extra in ours[len(theirs) :])
        assert function.__name__ == getattr(np, name).__name__
        assert function.__doc__


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("name", NAMES)
def test_function_matches_numpy(name, dtype, mode):
    assert_like_numpy(name, *operands_for(name, *[dtype] * (2 if name in BINARY else 1)))


@pytest.mark.parametrize(
    "dtypes",
    [
        ("int8", "uint8"),
        ("int64", "uint64"),
        ("uint64", "int32"),
        ("bool", "int16"),
        ("int32", "float32"),
        ("float16", "float32"),
        ("float64", "complex64"),
    ],
    ids="-".join,
)
@pytest.mark.parametrize(
    "name", ["add", "atan2", "divide", "equal", "less", "maximum", "remainder"]
)
def test_mixed_dtypes_promote_as_in_numpy(name, dtypes, mode):
    assert_like_numpy(name, *operands_for(name, *dtypes))


@pytest.mark.parametrize("dtype", ["float32", "int16"])
@pytest.mark.parametrize("name", ["copysign", "floor_divide", "hypot", "nextafter", "subtract"])
def test_a_python_scalar_on_either_side_takes_the_arrays_dtype(name, dtype, mode):
    def both_sides(xp, x):
        return getattr(xp, name)(x, -3), getattr(xp, name)(7, x)

    check(both_sides, sample(SIZE, dtype), ulps=4 if name == "hypot" else 0)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_a_python_scalar_keeps_its_precision(dtype, mode):
    check(lambda xp, x: x * 0.1, np.ones(3, dtype))
    assert complex(xp.exp(xp.asarray(2.1, dtype=dtype))) == pytest.approx(8.166169912567652, 1e-15)


@pytest.mark.parametrize(
    "symbol",
    [
        *(operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv),
        *(operator.mod, operator.pow, operator.and_, operator.or_, operator.xor, operator.lshift),
        *(operator.rshift, operator.lt, operator.le, operator.gt, operator.ge, operator.eq),
        operator.ne,
    ],
)
def test_operators_and_their_reflections_reach_the_right_function(symbol, mode):
    x = np.arange(1, 8, dtype="int32")
    check(lambda xp, x, y: (symbol(x, y), symbol(3, x)), x, x[::-1].copy())


@pytest.mark.parametrize(
    "view",
    [np.s_[:0], np.s_[2, 3, ...], np.s_[::-1, ::-2], np.s_[:, :1], np.s_[None, 1:, 1:]],
    ids=["empty", "0-d", "reversed", "column", "offset"],
)
@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
def test_functions_read_views_and_broadcast(view, dtype, mode):
    def apply(xp, x):
        part = x[view]
        return xp.round(part), xp.isnan(part), xp.conj(part) + x[:1, :1], xp.imag(part)

    check(apply, sample((9, 37), dtype) * 4)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_real_and_imag_are_views(dtype, mode):
    def write_through(xp, z):
        xp.real(z)[::2] = 7
        xp.imag(z[::-1])[:3] = -1

    check(write_through, sample(11, dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_the_reciprocal_of_an_integer_zero_is_zero(dtype, mode):
    assert xp.reciprocal(xp.asarray([0, 1, 2], dtype=dtype)).tolist() == [0, 1, 0]


@pytest.mark.parametrize("dtype", SIGNED)
def test_the_most_negative_integer_wraps(dtype, mode):
    x = np.array([np.iinfo(dtype).min, -1, 0], dtype)
    check(lambda xp, x: (xp.abs(x), xp.negative(x), xp.sign(x), xp.square(x)), x)


def test_negative_integer_exponents_are_refused(mode):
    x = xp.asarray([2, -1])
    for exponent in (-1, x):
        with pytest.raises(ValueError, match="negative integer powers"):
            xp.pow(x, exponent)


def test_integers_beyond_the_dtype_compare_but_do_not_add(mode):
    x = np.array([0, 255], "uint8")
    check(lambda xp, x: (x < 256, x > -1, x == 2**70, xp.not_equal(-5, x)), x)
    with pytest.raises(OverflowError):
        xp.add(xp.asarray(x), 256)


@pytest.mark.parametrize("dtype", ["int8", "uint64", *FLOATS])
def test_clip_takes_scalars_arrays_and_no_limits(dtype, mode):
    def clip(xp, x, low):
        return xp.clip(x, 0, 1), xp.clip(x, min=low), xp.clip(x, max=low), xp.clip(x)

    check(clip, sample((5, 7), dtype), sample(7, dtype, seed=1))


def test_clip_passes_on_nan_and_ignores_limits_beyond_the_dtype(mode):
    x = np.array([np.nan, 0, 5], "float32")
    check(lambda xp, x: (xp.clip(x, 1, 2), xp.clip(x, np.nan, 2), xp.clip(x, 1, np.nan)), x)
    check(lambda xp, x: xp.clip(x, -1000, 1000), sample(9, "int8"))


def test_functions_of_several_dtypes_share_one_kernel(fused):
    def chain(xp, x, z):
        wide = xp.astype(x, xp.float64)
        return xp.abs(xp.exp(z)) + xp.hypot(xp.cos(x), 2) + xp.cosh(xp.atan(wide))

    values = sample(SIZE), sample(SIZE, "complex64")
    arrays = [on_device(value) for value in values]
    with counting() as counts:
        result = chain(xp, *arrays)
        grilly.evaluate(result)
    assert counts["dispatches"] == 1
    assert_same(result, chain(np, *values), rtol=4 * np.finfo("float32").eps)
