"""What reductions and statistics cost once they are warm, and what an observer sees of them."""

import sys

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, check, counting, on_device, running_in, sample

WARM = {
    "sum": lambda x: xp.sum(x),
    "sum method": lambda x: x.sum(0),
    "mean": lambda x: x.mean(axis=1),
    "std": lambda x: x.std(),
    "cumsum": lambda x: xp.cumsum(x, 1),
    "add.reduce": lambda x: xp.add.reduce(x),
    "nanmean": lambda x: xp.nanmean(x),
}


def count_frames(call, x):
    """How many Python frames `call` opens, besides its own. Its result is then computed."""
    events = []
    sys.setprofile(lambda frame, event, _: events.append(event))
    try:
        result = call(x)
    finally:
        sys.setprofile(None)
    grilly.evaluate(result)
    return events.count("call") - 1


@pytest.mark.parametrize("call", WARM.values(), ids=WARM)
def test_a_warm_call_reaches_its_launch_through_two_frames(relaxed, call):
    x = on_device(sample((128, 128), "float64"))
    for _ in range(4):
        call(x)
    with counting() as counts:
        assert count_frames(call, x) <= 2
    assert counts["dispatches"] > 0


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("name", ["sum", "var", "std"])
def test_a_small_matrix_takes_one_launch(fused, name, axis):
    # Emulated arithmetic is long enough to be worth spreading over the device.
    dtype = "float64" if grilly.default_device().capabilities["float64"] else "float32"
    x = on_device(sample((128, 128), dtype))
    with counting() as counts:
        grilly.evaluate(getattr(x, name)(axis))
    assert counts["dispatches"] == 1


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (128, 128), (129, 131), (700, 3)])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_deviations_around_a_large_mean(mode, dtype, shape, axis):
    data = sample(shape, dtype) + np.dtype(dtype).type(1000)
    expected = data.astype("float64").std(axis).astype(dtype)
    assert_same(xp.asarray(data).std(axis), expected, rtol=1e-5 if dtype == "float32" else 1e-12)


def test_variances_that_are_no_numbers(mode):
    data = sample((4, 9))
    data[0, 3], data[1, 0], data[2] = np.nan, np.inf, 5
    check(lambda xp, x: (xp.std(x, 1), xp.var(x, 1, ddof=0.5)), data, ulps=8)
    with pytest.warns(RuntimeWarning, match="Degrees of freedom"):
        assert_same(xp.var(xp.asarray(data[2:]), 1, ddof=9), np.float32([np.nan, np.inf]))


class Names(set):
    def computed(self, name, arguments, result):
        self.add(name)

    def writing(self, name, arguments, targets):
        self.add(name)

    def reading(self, array, exposed):
        assert array.dtype.kind in "bi"


COMPOSED = {
    "variance": lambda xp, x: xp.std(x, 0, ddof=1),
    "fold_steps": lambda xp, x: (
        xp.subtract.accumulate(x, 1),
        xp.divide.reduce(x, 0, initial=2, where=x > 0),
    ),
    "reduce_slices": lambda xp, x: xp.add.reduceat(x, [0, 4, 2, 2], 1),
    "correlate": lambda xp, x: xp.convolve(x[0], x[1, :4], "same"),
    "order_statistics": lambda xp, x: xp.quantile(x, [0.2, 0.5], 1),
    "count_in_bins": lambda xp, x: xp.histogram(x, [-1, 0, 0.5, 1])[0],
    "assign_where": lambda xp, x: xp.add(x, 1, out=x * 2, where=x > 0),
}


@pytest.mark.parametrize("name", COMPOSED)
def test_an_observer_hears_the_composed_form(mode, name):
    heard = Names()

    def observed(xp, x):
        with grilly.observe(heard):
            return COMPOSED[name](xp, x)

    check(observed, sample((5, 7), "float64"), rtol=1e-13)
    assert heard and name not in heard


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int16"])
@pytest.mark.parametrize("bins", [(7,), (10, (0.1, 0.7)), ([-np.inf, 0, 0, 0.3, 9],)])
def test_the_host_counts_much_data_as_it_does_little(dtype, bins):
    data = np.round(sample(40_000, "float64") * 2, 1).astype(dtype)
    with running_in("cpu"):
        counts, edges = map(xp.asnumpy, xp.histogram(xp.asarray(data), *bins))
    assert counts.tolist() == np.histogram(data, edges)[0].tolist()


def test_the_host_selects_from_long_rows():
    data = sample((2, 40_000), "float64")
    data[1, 77] = np.nan
    with running_in("cpu"):
        check(lambda xp, x: (xp.median(x, 1), xp.nanquantile(x, [0, 0.3], 1)), data, ulps=2)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "int8", "float16"])
@pytest.mark.parametrize("name", ["sum", "prod", "max", "min"])
def test_tiny_totals_are_numpys_to_the_last_bit(relaxed, name, dtype):
    def totals(xp, x):
        parts = x, x[1], x[::-1, 2], x[0, :2], xp.broadcast_to(x[0, 0], 4)
        return [(getattr(xp, name)(part), getattr(part, name)()) for part in parts]

    check(totals, sample((3, 11), dtype), ulps=8 if dtype == "float16" else 0)
    if dtype in ("float32", "float64"):
        for odd in ([-0.0, -0.0], [np.nan, 1], [1, np.nan], [np.inf, -np.inf, 0]):
            check(lambda xp, x: getattr(xp, name)(x), np.array(odd, dtype))


def test_a_tiny_total_of_any_length_runs_no_python(relaxed):
    x = xp.asarray(np.ones(50))
    for call in (lambda x: xp.sum(x), lambda x: x.max()):
        assert [count_frames(call, x[:length]) for length in (2, 9, 50)] == [0, 0, 0]
