"""The host gives NumPy's floating-point warnings for a user's own operators, ufuncs and casts."""

import itertools
import warnings

import numpy as np
import pytest

import grilly.array as xp
import grilly_nn
from grilly.array._ufuncs import _catalogue
from support import counting, on_device, running_in


@pytest.fixture(params=["cpu", "relaxed"])
def host(request):
    with running_in(request.param):
        yield


def heard(call, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*arguments)
    return [(str(it.message).replace("scalar ", ""), it.filename, it.lineno) for it in caught]


CALLS = {
    "operator": lambda xp, x: x / 0,
    "broadcast": lambda xp, x: x[:, None] / (x - x),
    "scalars": lambda xp, x: x[0] / (x[0] - 2),
    "numpy's scalar": lambda xp, x: np.float64(1e308) * x,
    "in place": lambda xp, x: x.__imul__(1e308),
    "list": lambda xp, x: x / [0, 1, 1],
    "integers": lambda xp, x: x.astype(int) // 0,
    "power": lambda xp, x: (-x) ** 0.25,
    "ufunc": lambda xp, x: xp.log(x - 2),
    "numpy's ufunc": lambda xp, x: np.arcsin(x),
    "out": lambda xp, x: xp.sqrt(-x, out=x),
    "dtype": lambda xp, x: xp.exp(x * 100, dtype="float32"),
    "divmod": lambda xp, x: divmod(x.astype(int), 0),
    "astype": lambda xp, x: (x * np.inf).astype("int32"),
    "assignment": lambda xp, x: xp.zeros(3, "float16").__setitem__(..., x * 1e9),
    "at": lambda xp, x: xp.divide.at(x, [0], 0),
    "fill": lambda xp, x: xp.zeros(3, "float16").fill(x[0] * 1e9),
    "flat": lambda xp, x: xp.zeros(3, "float16").flat.__setitem__(slice(None), x * 1e9),
    "scatter": lambda xp, x: xp.zeros(3, "float16").__setitem__([2, 1, 0], x * 1e9),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_warns_as_numpy_does_also_from_a_plan(host, call):
    expected = heard(call, np, np.full(3, 2.0))
    assert expected
    for _ in range(3):
        assert heard(call, xp, xp.full(3, 2.0)) == expected
    with np.errstate(all="ignore"):
        assert not heard(call, xp, xp.full(3, 2.0))


@pytest.mark.parametrize("dtype", ["int32", "float16", "float64", "complex64"])
def test_no_ufunc_warns_where_numpy_does_not(dtype):
    special = [0, -1, 2] if dtype == "int32" else [0, -1, 6e4, np.inf, -np.inf, np.nan]
    for name in _catalogue.__all__:
        numpys, ours = getattr(np, name), getattr(xp, name)
        for values in itertools.product(special, repeat=numpys.nin):
            data = [np.full(2, value, dtype) for value in values]
            try:
                expected = heard(numpys, *data)
            except (TypeError, ValueError):
                continue
            arrays = [xp.asarray(it, device="cpu") for it in data]
            assert expected or not heard(ours, *arrays), (name, values)


def test_a_number_that_does_not_fit_warns_each_time(mode):
    x = xp.zeros(3, "float32")
    for _ in range(3):
        with pytest.warns(RuntimeWarning, match="overflow encountered in cast"):
            x.fill(1e100)


def test_large_work_on_cpu_warns_once():
    x = xp.zeros(100_000, device="cpu")
    assert [it[0] for it in heard(lambda: 1 / x)] == ["divide by zero encountered in divide"]


def test_inner_steps_masked_elements_and_tensors_are_silent(host):
    x = xp.asarray([0.0, np.inf])
    for _ in range(3):
        assert not heard(xp.isclose, x, x)
        assert not heard(lambda: xp.divide(1, x, out=xp.zeros(2), where=x != 0))
        assert not heard(lambda: (1 / grilly_nn.Tensor(x), grilly_nn.Tensor(x).log()))


def test_a_trapped_error_is_signalled_once(host):
    x, kinds = xp.ones(2), []
    with np.errstate(divide="call", call=lambda kind, flags: kinds.append(kind)):
        x /= 0
    assert kinds == ["divide by zero"]


def test_a_device_does_not_wait_to_warn(relaxed):
    x = on_device(np.ones(10_000))
    with counting() as counts:
        assert not heard(lambda: x / 0)
    assert counts["dispatches"] == counts["downloads"] == 0
