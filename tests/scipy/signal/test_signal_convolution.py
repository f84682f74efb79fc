"""Convolution and correlation, by sums and by spectra."""

import tracemalloc

import numpy as np
import pytest
import scipy.signal
from signal_support import check_signal

import grilly
import grilly.array as xp
from grilly.scipy import signal
from grilly_nn import func
from support import assert_same, counting, on_device, running_in, sample

MODES = ["full", "same", "valid"]


def pair(first, second, dtype="float64"):
    return sample(first, dtype), sample(second, dtype, 1)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shapes", [((9,), (4,)), ((4,), (9,)), ((6, 5), (2, 3)), ((2, 3), (6, 5))])
def test_integers_wrap_as_scipys(fused, shapes, mode):
    for name in ("convolve", "correlate"):
        check_signal(
            lambda s, a, b, name=name: getattr(s, name)(a, b, mode), *pair(*shapes, "int64")
        )


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("boundary", ["fill", "wrap", "symm"])
def test_boundaries(fused, mode, boundary):
    inputs = pair((5, 6), (2, 3), "int64")
    check_signal(lambda s, a, b: s.convolve2d(a, b, mode, boundary, 7), *inputs)
    check_signal(lambda s, a, b: s.correlate2d(a, b, mode, boundary, 7), *inputs)


def test_seeded_options_on_the_host():
    generator = np.random.default_rng(0)
    for _ in range(150):
        mode, boundary = generator.choice(MODES), generator.choice(["fill", "wrap", "symm"])
        small = generator.integers(1, 5, 2)
        large = small + generator.choice([0, 1, 4, 90], 2)
        shapes = [tuple(it) for it in generator.permutation([small, large])]
        inputs = pair(*shapes, generator.choice(["float64", "complex128"]))
        options = {
            "correlate": (mode, generator.choice(["direct", "fft"])),
            "convolve2d": (mode, boundary),
            "correlate2d": (mode, boundary),
            "fftconvolve": (mode,),
            "oaconvolve": (mode,),
        }
        name = generator.choice(list(options))
        with running_in("cpu"):
            found = getattr(signal, name)(*inputs, *options[name])
        assert_same(found, getattr(scipy.signal, name)(*inputs, *options[name]), atol=1e-12)


def test_spectra(fused):
    check_signal(lambda s, a, b: s.fftconvolve(a, b, "same"), *pair((7, 6), (2, 3)), error=1e-14)
    check_signal(lambda s, a, b: s.oaconvolve(a, b, axes=1), *pair((1, 5), (3, 200)), error=1e-14)


def test_auto_is_exact_for_integers(relaxed):
    generator = np.random.default_rng(0)
    for most, method in [(100, "fft"), (600_000, "direct")]:
        a, b = (generator.integers(most // 2, most, 6000) for _ in range(2))
        assert signal.choose_conv_method(a, b) == method
        with running_in("cpu"):
            assert_same(signal.convolve(a, b), np.convolve(a, b))


def test_auto_keeps_a_nan_in_its_place_where_scipy_does(fused):
    x, taps = pair((3000,), (20,))
    x[100] = np.nan
    check_signal(lambda s, a, b: s.convolve(a, b), x, taps, error=1e-14)


def test_a_loop_moves_no_data(relaxed):
    image, line = on_device(sample((80, 80), "float64")), on_device(sample(5000, "float64"))
    kernel, taps = xp.asarray([[1, 2], [3, 4]]), xp.asarray([1, 2, 1])
    for turn in range(3):
        with counting() as counts:
            grilly.evaluate(signal.convolve2d(image, kernel), signal.convolve(line, taps))
            grilly.evaluate(signal.correlate(line, [1, 2]), signal.convolve2d(image, np.eye(2)))
        assert turn == 0 or (counts["uploads"], counts["downloads"], counts["waits"]) == (0, 0, 0)


def test_the_host_does_not_hold_every_product():
    image, kernel = pair((200, 200), (15, 15))
    tracemalloc.start()
    with running_in("cpu"):
        found = signal.convolve2d(image, kernel)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * image.nbytes
    assert_same(found, scipy.signal.convolve2d(image, kernel), atol=1e-12)


def test_gradient():
    image, kernel = pair((5, 6), (2, 3))
    with running_in("cpu"):
        found = func.grad(lambda k: signal.convolve2d(xp.asarray(image), k).sum())(
            xp.asarray(kernel)
        )
    assert_same(found, np.full(kernel.shape, image.sum()), atol=1e-13)


@pytest.mark.parametrize(
    "call",
    [
        lambda s: s.convolve([1], [[1]]),
        lambda s: s.convolve([1], [1], "half"),
        lambda s: s.correlate([1], [1], method="guess"),
        lambda s: s.convolve2d(np.ones((3, 2)), np.ones((2, 3)), "valid"),
        lambda s: s.convolve2d([[1]], [[1]], boundary="mirror"),
        lambda s: s.fftconvolve(np.ones((3, 2)), np.ones((2, 2)), axes=1),
        lambda s: s.oaconvolve([1, 2], [1], axes=(0, -1)),
    ],
)
def test_bad_arguments(relaxed, call):
    for module in (scipy.signal, signal):
        with pytest.raises(ValueError):
            call(module)
