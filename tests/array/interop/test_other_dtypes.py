"""Data that no device holds is NumPy's own, and numeric results come back."""

import datetime
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import grilly.array as xp
import grilly_nn as nn

RECORD = [("u", "f8"), ("v", "i4")]
WORDS = np.array(["b", "a", "b"])
DAYS = np.array(["2020-01-03", "2020-01-01"], "M8[D]")

CALLS = {
    "zeros": lambda np: np.zeros(2, RECORD),
    "empty": lambda np: np.empty(1, dtype=object),
    "full": lambda np: np.full(2, "ab"),
    "full_like": lambda np: np.full_like(np.ones(2), 3, dtype="U1"),
    "eye": lambda np: np.eye(2, dtype=np.longdouble),
    "arange": lambda np: np.arange("2020-01", "2020-03", dtype="M8[M]"),
    "linspace": lambda np: np.linspace(0, np.longdouble(1), 3),
    "text": lambda np: np.array(["1.5", "2"]),
    "parse": lambda np: np.asarray(["1.5", "2"], dtype=float),
    "huge": lambda np: np.asarray([2**70]),
    "mixed": lambda np: np.array([np.ones(2)[0], None]),
    "swapped": lambda np: np.array([1, 2], ">i4"),
    "swapped kept": lambda np: np.asarray(np.frombuffer(b"\0\1\0\2", ">u2")),
    "swapped sum": lambda np: np.cumsum(np.array([1, 2], ">i4")),
    "swapped operand": lambda np: np.ones(2) + np.array([1, 2], ">i4"),
    "view": lambda np: np.array([0, 0, 0, 1], "u1").view(">i4"),
    "view as records": lambda np: np.arange(4.0).view([("a", "f8"), ("b", "f8")]),
    "astype": lambda np: np.arange(2).astype(str),
    "astype function": lambda np: np.astype(np.arange(2), object),
    "cumsum": lambda np: np.arange(3).cumsum(dtype=object),
    "unique": lambda np: np.unique(["b", "a", "b"]),
    "inverse": lambda np: np.unique(WORDS, return_inverse=True)[1],
    "argsort": lambda np: np.argsort(DAYS),
    "sort by field": lambda np: np.sort(np.array([(2, 1), (1, 2)], RECORD), order="u"),
    "where": lambda np: np.where(np.arange(2) > 0, "yes", "no"),
    "select": lambda np: np.select([np.arange(2) > 0], ["yes"], "no"),
    "concatenate": lambda np: np.concatenate([np.arange(2), WORDS]),
    "isin": lambda np: np.isin(WORDS, ["a"]),
    "ufunc": lambda np: np.add(WORDS, "!"),
    "ufunc of dtype": lambda np: np.add(np.ones(2), 1, dtype=object),
    "ufunc method": lambda np: np.subtract.outer(DAYS, DAYS),
    "strings": lambda np: np.strings.str_len(WORDS),
    "timedelta64": lambda np: np.arange(2) * np.timedelta64(1, "D"),
    "timedelta": lambda np: datetime.timedelta(1) * np.arange(2),
    "dates": lambda np: DAYS + np.arange(2) * (DAYS[1] - DAYS[0]),
    "fraction": lambda np: np.arange(2) + Fraction(1, 3),
    "fraction compared": lambda np: np.arange(2) == Fraction(1),
    "decimal": lambda np: Decimal("0.1") * np.arange(2),
    "product": lambda np: np.eye(2, dtype=int) @ np.array([Fraction(1, 2), 3]),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_as_in_numpy(call, mode):
    ours, numpys = call(xp), call(np)
    assert ours.dtype == numpys.dtype
    assert ours.tolist() == numpys.tolist()
    on_device = numpys.dtype.isnative and numpys.dtype.char in "?ilqd"
    assert type(ours) is (xp.ndarray if on_device else np.ndarray)


def test_questions_about_dtypes():
    assert xp.result_type("U3", xp.ones(1, "i1")) == "U4"
    assert xp.promote_types("m8[s]", "m8[ms]") == "m8[ms]"
    assert xp.can_cast(xp.float64, object) and not xp.can_cast(">f4", "<f4", "no")
    assert xp.finfo(np.longdouble).eps == np.finfo(np.longdouble).eps


def test_a_named_gpu_refuses_what_it_cannot_hold(relaxed):
    gpu = xp.ones(1).device
    for make in (
        lambda device: xp.asarray(["yes", "no"], device=device),
        lambda device: xp.asarray(np.array(["yes", "no"]), device=device),
        lambda device: xp.empty(2, dtype=object, device=device),
    ):
        assert type(make("cpu")) is type(make(None)) is np.ndarray
        with pytest.raises(TypeError, match="dtype"):
            make(gpu)


def test_a_named_device_gets_numbers(mode):
    for data, dtype in [(["1", "2"], float), (np.array([1, 2], ">i4"), None)]:
        x = xp.asarray(data, dtype, device="cpu")
        assert (str(x.device), x.tolist()) == ("cpu", [1, 2])


def test_a_write_through_a_view_of_another_dtype_arrives(mode):
    x = xp.zeros(4, "u1") + 0
    x.view(">i4")[0] = 1
    assert (x + 0).tolist() == [0, 0, 0, 1]


def test_bytes(mode):
    assert bytes(xp.array([[1, 2]], "<i2").T) == b"\1\0\2\0"


def test_times_of_pandas(mode):
    second = pytest.importorskip("pandas").Timedelta("1s")
    assert np.array_equal(xp.arange(3) * second, np.arange(3) * second)


def test_sparse_operands(mode):
    sparse = pytest.importorskip("scipy.sparse")
    matrix, x = sparse.eye_array(2).tocsr(), xp.ones((2, 2))
    assert (matrix + x).tolist() == (x + matrix).tolist() == [[2, 1], [1, 2]]
    assert (x @ matrix).tolist() == [[1, 1], [1, 1]]
    for scaled in (matrix * x.sum(), x.sum() * matrix, matrix / (1 / x.sum())):
        assert type(scaled.data) is np.ndarray and scaled.toarray().tolist() == [[4, 0], [0, 4]]


@pytest.mark.parametrize(
    "call",
    [
        lambda: nn.tensor(["1"]),
        lambda: nn.from_numpy(DAYS),
        lambda: nn.zeros(2, dtype=object),
        lambda: nn.ones(2).to(np.dtype("U1")),
        lambda: nn.ones(2) * (DAYS - DAYS),
    ],
)
def test_tensors_refuse_them(call):
    with pytest.raises(TypeError, match="Unsupported dtype"):
        call()


def test_tensors_take_swapped_bytes_by_value():
    assert nn.tensor(np.array([1, 2], ">i4")).tolist() == [1, 2]


def test_what_numpy_has_in_c_does_not_bind_as_a_method():
    class Backend:
        zeros = xp.zeros

    assert Backend().zeros(2).shape == (2,)
    assert pickle.loads(pickle.dumps(xp.zeros)) is xp.zeros
