"""Data type functions, and the dtypes that have two names."""

import pickle

import numpy as np
import pytest

import grilly.array as xp
from support import assert_same, check, on_device, sample


@pytest.mark.parametrize("code", "qQlL")
@pytest.mark.parametrize(
    "expression",
    ["x", "x[1:]", "x.copy()", "x * x", "-x", "x[0]", "xp.ones(3, x.dtype)", "x.astype(x.dtype)"],
)
def test_long_long_keeps_its_name(mode, code, expression):
    data = np.arange(40).astype(code)
    x = xp.asarray(data)
    expected = eval(expression, {"xp": np, "x": data})
    for _ in range(3):
        result = eval(expression, {"xp": xp, "x": x})
        assert result.dtype.type is expected.dtype.type
    assert_same(result, expected)


@pytest.mark.parametrize(
    "expression",
    [
        "x + y",
        "x @ y",
        "x[x % 7]",
        "x.sum(), x.cumsum(), x.argmax(), xp.sort(x), xp.unique(x % 5)",
        "xp.concatenate([x, y]), xp.where(x > y, x, y), xp.bincount(x % 9), xp.repeat(y, x % 3)",
        "xp.searchsorted(xp.sort(x), y), xp.take(y, x % 7), xp.add.at(y, x % 7, x)",
    ],
)
def test_long_long_mixes_with_int64(mode, expression):
    x, y = sample(300, "int64").astype("q"), sample(300, "int64", 1)
    call = eval(f"lambda xp, x, y: [it for it in [{expression}] if it is not None]")
    check(call, x, y)


@pytest.mark.parametrize("limits", [xp.finfo("f4"), xp.finfo("bfloat16"), xp.iinfo(xp.int8)])
def test_limits_are_instances_of_public_classes(limits):
    assert type(limits) in (xp.finfo, xp.iinfo) and type(limits).__module__ == "grilly.array"
    assert pickle.loads(pickle.dumps(limits)) == limits
    assert type(limits)[xp.float32].__origin__ is type(limits)


def test_limits_take_whatever_has_a_dtype(fused):
    for given in (on_device(np.ones(1, "f4")), np.float32(1), ">f4", xp.complex64):
        assert xp.finfo(given).eps == 2**-23
    assert (xp.finfo(1.0).bits, xp.iinfo(1).bits) == (64, 64)
    assert xp.finfo(np.longdouble).eps == np.finfo(np.longdouble).eps


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("finfo(None)", TypeError),
        ("finfo(int8)", ValueError),
        ("finfo('U3')", ValueError),
        ("iinfo('no dtype')", ValueError),
        ("iinfo(1.0)", ValueError),
        ("can_cast('i4', None)", TypeError),
        ("common_type(float32)", TypeError),
    ],
)
def test_bad_dtypes_are_refused(call, error):
    with pytest.raises(error):
        eval(call, dict(vars(xp)))


def test_promotion_packs_records():
    padded = np.dtype({"names": ["a"], "formats": ["i4"], "itemsize": 100})
    assert xp.promote_types(padded, padded).itemsize == 4


def test_astype_keeps_a_scalar_a_scalar(fused):
    assert type(xp.astype(np.int8(3), xp.float32)) is np.float32


@pytest.mark.parametrize("mode", ["cpu", "relaxed"], indirect=True)
@pytest.mark.parametrize(("value", "error"), [(300, OverflowError), (np.nan, ValueError)])
def test_a_scalar_on_the_host_must_fit_a_signed_integer(mode, value, error):
    scalar, target = xp.asarray([value])[0], xp.asarray([1, 2], "int8")
    with pytest.raises(error):
        target[0] = scalar
    for _ in range(3):
        with pytest.raises(error):
            xp.array([scalar], "int8")
    target[1] = xp.asarray([-3.9])[0]
    assert target.tolist() == [1, -3]
