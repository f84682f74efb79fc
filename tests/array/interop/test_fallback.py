"""NumPy's functions on Grilly arrays, and the NumPy names that Grilly serves from the host."""

import importlib
import io
import pickle

import numpy as np
import pytest
import scipy.special

import grilly
import grilly.array as xp
from grilly._runtime import _fallbacks
from support import assert_same, counting, on_device, run_python, running_in, sample

DATA = sample((4, 4), "float64")


@pytest.fixture(autouse=True)
def no_fallback_has_warned(monkeypatch):
    monkeypatch.setattr(_fallbacks, "calls", type(_fallbacks.calls)())


@pytest.mark.parametrize(
    "expression",
    [
        "np.sum(x, 0, keepdims=True)",
        "np.concatenate([x, DATA])",
        "np.where(x > 0, x, 0)",
        "np.sort(a=x)",
        "np.linalg.matrix_power(x, 2)",
        "np.fft.fftshift(x)",
        "np.lib.stride_tricks.sliding_window_view(x, 2, 0)",
        "np.arctan2(x, DATA)",
        "np.add(x, 1, out=x, where=x > 0)",
        "np.add(x, 1, dtype='f4')",
        "np.divmod(x, 2)",
        "np.maximum.reduce(x, 1)",
        "np.add.accumulate(x)",
        "np.subtract.outer(x, x)",
        "np.add.at(x, ([0, 0], [1, 1]), 1) or x",
        "DATA @ x",
        "np.ones(2, like=x)",
        "scipy.special.expit(x)",
        "scipy.special.digamma(x * x + 2)",
    ],
)
def test_numpys_own_function_stays_on_the_device(fused, expression):
    x = on_device(DATA)
    with counting() as counts:
        result = eval(expression, globals(), {"x": x})
    assert counts["downloads"] == counts["host_ops"] == 0
    assert_same(result, eval(expression, globals(), {"x": DATA.copy()}), ulps=64)


def test_other_array_types_get_their_turn(fused):
    class Other:
        def __array_ufunc__(self, *arguments, **options):
            return "ufunc"

        def __array_function__(self, *arguments):
            return "function"

    x = xp.ones(2)
    assert (np.add(x, Other()), np.concatenate([x, Other()])) == ("ufunc", "function")


def test_data_that_only_numpy_holds_is_left_to_it(fused):
    x, target = xp.asarray([1, 0]), np.zeros(2)
    assert np.where(x > 0, np.array(["a", "b"]), np.array(["c", "d"])).tolist() == ["a", "d"]
    assert np.where(x > 0, "yes", "no").tolist() == ["yes", "no"]
    assert np.where(x > 0, None, x).tolist() == [None, 0]
    assert np.not_equal(x, None).all()
    assert np.zeros_like(x, dtype=object).dtype == object
    assert np.multiply(np.timedelta64(3, "D"), x)[0] == np.timedelta64(3, "D")
    np.put(target, x, [5, 6])
    assert target.tolist() == [6, 5]
    assert np.cumsum(x, out=target) is target and target.tolist() == [1, 1]


def test_a_fallback_warns_once_and_is_counted(relaxed):
    x = on_device(DATA)
    with counting() as counts, pytest.warns(grilly.FallbackWarning, match="emath.sqrt") as caught:
        results = [xp.emath.sqrt(x), xp.emath.sqrt(x=x)]
    assert [warning.filename for warning in caught] == [__file__]
    assert counts["fallbacks"] == counts["host_ops"] == 2
    assert_same(results, [np.emath.sqrt(DATA)] * 2)
    assert results[0].device is x.device


@pytest.mark.parametrize(
    "expression",
    [
        "xp.polynomial.chebyshev.chebval(x, [1, 2])",
        "xp.vectorize(abs)(x)",
        "xp.frompyfunc(abs, 1, 1)(x)",
        "np.emath.log(x)",
        "scipy.special.struve(1, x)",
    ],
)
def test_strict_mode_refuses_a_fallback(fused, expression):
    with pytest.raises(RuntimeError, match="GRILLY_STRICT"):
        eval(expression, globals(), {"x": xp.ones(2)})


def test_the_cpu_device_has_nothing_to_fall_back_from():
    with running_in("cpu"), counting() as counts:
        assert_same(xp.emath.sqrt([-1.0]), np.array([1j]))
    assert (counts["host_ops"], counts["fallbacks"]) == (1, 0)


@pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")
def test_a_fallback_writes_into_its_arguments(relaxed):
    x, expected = on_device(DATA), DATA.copy()
    pending = x + 1
    column = x[:, 1]
    assert scipy.special.struve(1, DATA[0] ** 2, out=column) is column
    scipy.special.struve(1, DATA[0] ** 2, out=expected[:, 1])
    xp.ma.put(x, [0], [7.0])
    expected[0, 0] = 7
    assert_same([x, pending], [expected, DATA + 1])


@pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")
def test_what_a_fallback_returns(relaxed):
    x = xp.asarray([1.0, -2.0])
    assert_same(xp.vectorize(lambda v: (v, 2 * v))(x), [x.get(), 2 * x.get()])
    assert_same(xp.vectorize(otypes=[int])(abs)(x), np.array([1, 2]))
    assert xp.char.mod("%d", x).tolist() == ["1", "-2"]
    masked = xp.ma.array(x, mask=x < 0)
    masked[0] = 5
    assert (masked.tolist(), x.tolist()) == ([5, None], [5, -2])


def test_input_and_output_are_no_fallback(fused, tmp_path):
    x = on_device(DATA)
    with counting() as counts:
        xp.save(tmp_path / "one.npy", x)
        np.savez(tmp_path / "two.npz", x, other=x.T)
        xp.savetxt(tmp_path / "three.txt", x)
        assert_same(xp.load(tmp_path / "one.npy"), DATA)
        with xp.load(tmp_path / "two.npz") as archive:
            assert_same([archive["arr_0"], dict(archive)["other"]], [DATA, DATA.T])
        assert_same(xp.loadtxt(tmp_path / "three.txt", xp.float64, unpack=True), DATA.T)
        assert xp.genfromtxt(io.StringIO("a b"), dtype=str).tolist() == ["a", "b"]
        assert_same(xp.fromiter(range(3), int), np.arange(3))
        with xp.printoptions(precision=1), xp.errstate(all="ignore"):
            assert xp.array2string(x) == np.array2string(x) == np.array2string(DATA)
        xp.testing.assert_allclose(x, DATA)
        with pytest.raises(AssertionError):
            xp.testing.assert_array_equal(x, x + 1)
    assert counts["host_ops"] == 0


def test_names():
    assert xp.__version__ == np.__version__ and xp.exceptions.AxisError is np.exceptions.AxisError
    assert list(xp.ndindex(1, 2)) == [(0, 0), (0, 1)]
    assert set(np.__all__) | {"asnumpy", "special"} <= set(dir(xp))
    assert pickle.loads(pickle.dumps(xp.emath.sqrt)) is xp.emath.sqrt
    with pytest.raises(AttributeError, match=r"'grilly\.array' has no attribute 'nonsense'$"):
        xp.nonsense  # noqa: B018
    with pytest.raises(AttributeError, match="float64"):
        xp.float_  # noqa: B018
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("grilly.array.nonsense")
    assert not hasattr(xp, "_core") and not hasattr(xp.linalg, "nonsense")


def test_imports():
    run_python("""
        import sys
        assert not {"grilly.array.random", "grilly.array.special"} & set(sys.modules)
        import grilly.array.testing
        from grilly.array.lib.stride_tricks import sliding_window_view
        from grilly.array.polynomial.legendre import Legendre
        from grilly.array.typing import NDArray
        from grilly.array.linalg import *
        from grilly.array import *
        assert grilly.array.testing is testing and Legendre is np.polynomial.Legendre
        assert (zeros, loadtxt, asnumpy, solve) == (xp.zeros, xp.loadtxt, xp.asnumpy, linalg.solve)
        assert sliding_window_view is xp.lib.stride_tricks.sliding_window_view and NDArray[float32]
    """)


def test_names_that_libraries_probe_for_never_lead_to_the_host():
    # Finding none, SciPy and scikit-learn would compose these on the device themselves.
    probed = "bincount convolve diag median put_along_axis swapaxes unravel_index"
    assert set(probed.split()) - set(vars(xp)) == set() and "lstsq" in vars(xp.linalg)
