"""grilly.scipy.fft and fftpack beside SciPy's, and the former as SciPy's backend."""

import itertools

import numpy as np
import pytest
import scipy.fft
import scipy.fftpack
import scipy.signal

import grilly
import grilly.array as xp
from grilly._ops.fft import cosines
from grilly.scipy import fft, fftpack
from grilly.scipy.fft import _cosines
from grilly_nn import func
from support import assert_same, counting, on_device, run_python, running_in, sample


@pytest.fixture
def on_cpu():
    with running_in("cpu"):
        yield


@pytest.mark.parametrize("form", ["device", "composed"])
@pytest.mark.parametrize("name", ["dct", "idct", "dst", "idst"])
def test_every_option(monkeypatch, name, form):
    if form == "composed":
        monkeypatch.setattr(_cosines, "cosines", cosines._composed)
    options = [(None, True), ("ortho", None), ("ortho", False), ("forward", None)]
    x, cases = sample((2, 7, 3)), itertools.product([1, 2, 3, 4], [1, 2, 6, 7], options)
    with running_in("cpu" if form == "composed" else "fused"):
        for type_, n, (norm, orthogonalize) in cases:
            if (name[-2], type_, n) != ("c", 1, 1):
                given = (x, type_, n, 1, norm, False, None, orthogonalize)
                assert_same(getattr(fft, name)(*given), getattr(scipy.fft, name)(*given), atol=5e-6)


def test_a_steady_loop_moves_nothing_and_can_be_recorded(relaxed):
    data = sample((66, 90))
    x, expected = on_device(data), scipy.fft.dctn(data, norm="ortho")
    recorded = grilly.jit(lambda x: fft.dctn(x, norm="ortho"))
    for transform in [recorded.__wrapped__] * 3 + [recorded] * 3:
        assert_same(transform(x), expected, atol=5e-6)
    with counting() as counts:
        grilly.evaluate(recorded.__wrapped__(x))
    assert counts["dispatches"] == 6
    assert not any(counts[name] for name in ("uploads", "downloads", "host_ops"))


def test_the_gradient_of_an_orthogonal_transform_is_its_inverse(on_cpu):
    x, weights = xp.asarray(sample((4, 7), "float64")), sample((4, 7), "float64", 1)
    for type_ in (1, 2, 3, 4):
        found = func.grad(lambda x, t=type_: (fft.dctn(x, t, norm="ortho") * weights).sum())(x)
        assert_same(found, scipy.fft.idctn(weights, type_, norm="ortho"), atol=1e-13)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64", "complex64"])
def test_scipys_spellings_and_dtypes(on_cpu, dtype):
    x = sample((4, 5, 6), dtype)
    kinds = ["fft", "ifft", "irfft", "hfft"] + ["rfft", "ihfft"] * (x.dtype.kind != "c")
    calls = [(kind + ending, {}) for kind in kinds for ending in ("", "2", "n")]
    calls += [(f"{kind}n", {"s": (7, 3), "axes": (2, 0), "norm": "ortho"}) for kind in kinds]
    for name, options in [*calls, ("dctn", {"s": (3, 8)}), ("idst", {"workers": -1})]:
        expected = getattr(scipy.fft, name)(x, **options)
        assert_same(getattr(fft, name)(x, **options), expected, atol=1e-6 * abs(expected).max())


def test_fftpack(on_cpu):
    x = sample((5, 6), "float64")
    for name in ("fft", "ifft", "rfft", "irfft", "dct", "idct", "dst", "idst"):
        for options in ({}, {"axis": 0}, {"n": 1}, {"n": 9}, {"n": 4, "axis": 0}):
            expected = getattr(scipy.fftpack, name)(x, **options)
            assert_same(getattr(fftpack, name)(x, **options), expected, atol=1e-13)
    for name in ("fft2", "ifftn", "dctn", "idstn"):
        expected = getattr(scipy.fftpack, name)(x, shape=(4, 7))
        assert_same(getattr(fftpack, name)(x, shape=(4, 7)), expected, atol=1e-12)
    assert_same(fftpack.rfftfreq(5, 0.5), scipy.fftpack.rfftfreq(5, 0.5))


def test_as_a_backend_each_kind_of_array_comes_back(fused):
    data = sample((6, 9))
    x, expected = on_device(data), scipy.fft.dctn(data, norm="ortho")
    with scipy.fft.set_backend(fft, only=True):
        with counting() as counts:
            found = scipy.fft.dctn(x=x, norm="ortho", workers=2)
        assert not counts["downloads"]
        assert_same(found, expected, atol=2e-6)
        assert (
            type(scipy.fft.dctn(data)) is type(scipy.signal.fftconvolve(data, data)) is np.ndarray
        )
    with scipy.fft.set_backend(fft, coerce=True):
        assert_same(scipy.fft.dctn(data, norm="ortho"), expected, atol=2e-6)


def test_as_the_global_backend_the_host_form_does_not_call_itself():
    code = """
        import scipy.fft, grilly.scipy.fft
        grilly.set_default_device("cpu")
        scipy.fft.set_global_backend(grilly.scipy.fft, coerce=True)
        print(type(scipy.fft.dct([1.0, 1.0])) is xp.ndarray)
        scipy.fft.set_global_backend(grilly.scipy.fft)
        print(scipy.fft.dct(xp.ones(2)).tolist(), type(scipy.fft.fht(np.ones(4), 0.1, 0)).__name__)
    """
    assert run_python(code).stdout.split() == ["True", "[4.0,", "0.0]", "ndarray"]


def test_another_backend_gets_the_calls_only_if_it_is_demanded(on_cpu):
    class Sevens:
        __ua_domain__ = "numpy.scipy.fft"

        def __ua_function__(self, method, arguments, options):
            return np.full(2, 7.0)

    with fft.set_backend(Sevens()):
        assert fft.dct([1.0, 1.0]).tolist() == [4, 0]
        assert fft.fft([1.0, 1.0], plan="theirs").tolist() == [7, 7]
    with fft.set_backend(Sevens(), only=True):
        assert fft.dct([1.0, 1.0]).tolist() == [7, 7]
        assert fftpack.dct([1.0, 1.0]).tolist() == [4, 0]
    with fft.set_backend(fft, coerce=True, only=True):
        assert fft.dct([1.0, 1.0]).tolist() == [4, 0]
    with pytest.raises(NotImplementedError, match="plan"):
        fft.fft([1.0, 1.0], plan="nobody's")
