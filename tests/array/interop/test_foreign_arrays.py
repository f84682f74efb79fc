"""Other libraries' arrays mean to our functions what they mean to NumPy's."""

import collections
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr

import grilly.array as xp
from support import assert_same, counting, on_device

DATA = np.array([[1.25, 2.0], [3.0, 4.5]])
HOLED = np.array([[1.25, np.nan], [3.0, 4.5]])
FOREIGN = {
    "masked": np.ma.array(DATA, mask=np.isnan(HOLED)),
    "series": pd.Series(HOLED[0], index=["a", "b"]),
    "frame": pd.DataFrame(HOLED, columns=["a", "b"]),
    "labelled": xr.DataArray(HOLED, dims=("time", "place")),
    "matrix": DATA.view(np.matrix),
    "sparse": scipy.sparse.csr_array(DATA),
}
EVERY_KIND = ["np.mean(other)", "np.sum(other, axis=0)", "np.max(a=other)"]
DENSE = [
    "np.log(other)",
    "np.round(other, 1)",
    "np.std(other, ddof=1)",
    "np.cumsum(other, 0)",
    "np.multiply(2, other, dtype=float)",
    "np.diff(other)",
    "np.vstack([other, other])",
    "np.where(x > 2, other, 0)",
    "np.fft.fftshift(other)",
]
CASES = [
    *((kind, call) for kind in FOREIGN for call in EVERY_KIND),
    *((kind, call) for kind in FOREIGN if kind != "sparse" for call in DENSE),
    ("masked", "np.add.reduce(other), np.add.outer(x[0], other[0]), x @ other, np.sort(other)"),
    ("masked", "np.average(x, weights=other), np.asanyarray(other), np.clip(x, other, 9)"),
    ("masked", "np.array(other, subok=True), np.array(other)"),
    ("matrix", "np.linalg.inv(other), np.dot(x, other), x @ other, np.matmul(other, x)"),
]


@pytest.mark.parametrize(("kind", "call"), CASES)
def test_result_is_numpys(fused, kind, call):
    def result(namespace):
        return eval(call, {"np": namespace, "x": namespace.array(DATA), "other": FOREIGN[kind]})

    # The text shows the type, the mask and the labels too.
    assert repr(result(xp)) == repr(result(np))


def test_plain_results_are_ours_and_arguments_are_written(fused):
    series, x = FOREIGN["series"], on_device(DATA[1])
    assert_same(xp.where(series > 0, x, 0), [3.0, 0.0])
    xp.putmask(x, series > 0, 7)
    assert_same(x, [7.0, 4.5])


def test_conversion_takes_the_values(fused):
    assert_same(xp.asarray(FOREIGN["masked"]), DATA)
    assert_same(xp.array(FOREIGN["frame"], device="cpu"), HOLED)
    assert type(xp.asnumpy(FOREIGN["frame"])) is np.ndarray


def test_labelled_data_stays_on_the_device(fused):
    field = xr.DataArray(on_device(DATA), dims=("time", "place"))
    with counting() as counts:
        result = xp.sqrt(field)
    assert counts["downloads"] == counts["host_ops"] == 0
    assert result.dims == field.dims
    assert_same(result.data, np.sqrt(DATA), ulps=1)


@pytest.mark.parametrize("function", [xp.mean, xp.amax, xp.linalg.norm, xp.fft.fft, xp.percentile])
def test_functions_pickle(function):
    assert pickle.loads(pickle.dumps(function)) is function


def test_pandas_takes_an_array_for_a_sequence(mode):
    x = xp.asarray([1.0, np.nan])
    assert pd.isna(x).tolist() == [False, True]
    assert [bool(pd.isna(element)) for element in x] == [False, True]
    assert pd.Series([5, 6], index=xp.arange(2) + 3)[4] == 6
    assert (pd.Series([1.0, 3.0]) > xp.mean(xp.asarray([1.0, 3.0]))).tolist() == [False, True]


def test_any_sequence_is_an_operand(mode):
    x = xp.asarray([0, 1, 5])
    assert (x == range(3)).tolist() == (collections.deque([0, 1, 2]) == x).tolist() == [1, 1, 0]
    assert (range(3) + x).tolist() == [0, 2, 7]


def test_an_operator_in_place_writes_with_a_series_too(mode):
    x = alias = xp.ones(2)
    x += pd.Series([1.0, 2.0])
    assert x is alias and x.tolist() == [2, 3]
