"""`errstate` and `seterr` hold for Grilly arrays when they ask for more than NumPy's default."""

import numpy as np
import pytest

import grilly.array as xp
from support import assert_same, counting, on_device

ERRORS = {
    "divide": ("divide", lambda xp, x: x / 0),
    "reflected": ("divide", lambda xp, x: 1 / (x - x)),
    "in place": ("divide", lambda xp, x: x.__itruediv__(0)),
    "list": ("divide", lambda xp, x: x[:2] / [0, 1]),
    "integers": ("divide", lambda xp, x: x.astype(int) // 0),
    "log": ("divide", lambda xp, x: xp.log(x - x)),
    "numpy's log": ("divide", lambda xp, x: np.log(x - x)),
    "out": ("invalid", lambda xp, x: xp.sqrt(-x, out=x)),
    "zero by zero": ("invalid", lambda xp, x: (x - x) / 0),
    "cast": ("invalid", lambda xp, x: (x * np.nan).astype(int)),
    "exp": ("over", lambda xp, x: xp.exp(x * 1000)),
    "square": ("over", lambda xp, x: (x * 1e200) ** 2),
    "narrowing": ("over", lambda xp, x: (x * 1e200).astype("float32")),
    "sum": ("over", lambda xp, x: (x * 1e307).sum()),
    "prod": ("over", lambda xp, x: xp.prod(x)),
    "scalars": ("over", lambda xp, x: x.astype("int8")[0] * x.astype("int8")[0] * xp.int8(100)),
    "underflow": ("under", lambda xp, x: xp.exp(x * -1000)),
}


@pytest.mark.parametrize("library", [np, xp], ids=["numpy", "grilly"])
@pytest.mark.parametrize(("kind", "call"), ERRORS.values(), ids=ERRORS)
def test_raises_what_numpy_raises(mode, library, kind, call):
    data = np.full(5000, 2.0)
    with library.errstate(all="ignore", **{kind: "raise"}):
        with pytest.raises(FloatingPointError):
            call(np, data.copy())
        with pytest.raises(FloatingPointError):
            call(xp, xp.asarray(data.copy()))
    with library.errstate(all="raise", **{kind: "ignore"}):
        assert call(xp, xp.asarray(data.copy())).shape == call(np, data.copy()).shape


def test_values_that_were_not_finite_before_are_no_error(mode):
    data = np.array([1.0, np.nan, np.inf, 0.0])
    with xp.errstate(all="raise"):
        x = xp.asarray(data)
        assert_same(x + 1, data + 1)
        assert_same(xp.nanmax(x), np.nanmax(data))
        assert_same(xp.sinc(x[3:]), np.sinc(data[3:]))


def test_a_callback_is_called_and_the_result_is_given(mode):
    heard = []
    with xp.errstate(divide="call", call=lambda kind, flag: heard.append(kind)):
        assert (xp.ones(2) / 0).tolist() == [np.inf] * 2
    assert heard == ["divide by zero"]


@pytest.mark.parametrize("modes", [{}, {"all": "ignore"}, {"divide": "warn", "over": "ignore"}])
def test_other_states_wait_for_nothing(fused, modes):
    x = on_device(np.ones(5000))
    with xp.errstate(**modes), counting() as counts:
        xp.log(x / 0).sum()
    assert counts["downloads"] == 0


ASSIGNMENTS = {
    "indices": lambda x, values: x.__setitem__([0, 1], values),
    "mask": lambda x, values: x.__setitem__([True, True], values),
    "flat": lambda x, values: x.flat.__setitem__(slice(None), values),
    "copyto": lambda x, values: xp.copyto(x, values, casting="unsafe"),
    "astype": lambda x, values: x.__setitem__(..., values.astype(x.dtype)),
}


@pytest.mark.parametrize("assign", ASSIGNMENTS.values(), ids=ASSIGNMENTS)
def test_an_assignment_signals_what_its_cast_loses(mode, assign):
    x = xp.zeros(2, "i4")
    with pytest.warns(np.exceptions.ComplexWarning):
        assign(x, xp.array([1 + 5j, 2]))
    assert x.tolist() == [1, 2]
    with xp.errstate(invalid="raise"), pytest.raises(FloatingPointError):
        assign(x, xp.full(2, np.nan))
