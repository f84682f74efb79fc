"""`lfilter`, `sosfilt`, and filtering both ways. Few orders are used, since each is a kernel."""

import numpy as np
import pytest
import scipy.signal
from scipy.signal import butter, cheby1, ellip
from signal_support import check_signal

import grilly
import grilly.array as xp
from grilly.scipy import signal
from grilly_nn import func
from support import assert_same, counted, counting, on_device, running_in, sample

SECOND_ORDER = butter(2, 0.2)
SECTIONS = butter(4, 0.05, output="sos")
EXTENDED = pytest.mark.skipif(
    np.finfo(np.longdouble).nmant <= 52, reason="the reference needs a long double"
)


@pytest.fixture(params=["cpu", "fused"])
def place(request):
    with running_in(request.param):
        yield


def noise(*shape, dtype="float64", seed=0):
    return sample(shape, dtype, seed)


def assert_as_accurate(run, design, x):
    """Also late in the signal, where SciPy's own start has died away."""
    exact = getattr(scipy.signal, run)(*(it.astype("g") for it in design), x.astype("g"))
    theirs = getattr(scipy.signal, run)(*design, x)
    with counting() as counts:
        ours = xp.asnumpy(getattr(signal, run)(*design, xp.asarray(x)))
    assert counts["dispatches"] >= 7, "a scan of three levels"
    for part in (slice(None), slice(len(x) // 2, None)):
        assert abs(ours - exact)[part].max() <= 5 * abs(theirs - exact)[part].max()


@EXTENDED
@pytest.mark.parametrize("offset", [0, 1e4])
@pytest.mark.parametrize(
    "design",
    [
        butter(8, 0.01),
        butter(8, 0.03, "high"),
        butter(4, [0.01, 0.02], "band"),
        cheby1(8, 1, 0.05),
        ellip(8, 1, 80, 0.05),
        ([1.0], [1, -2, 1]),
        ([1.0], [1, -2 * np.cos(0.01), 1]),
        ([1.0], [1, -1.0001, 0]),
    ],
)
def test_a_scan_is_as_accurate_as_scipy(fused, design, offset):
    assert_as_accurate("lfilter", [np.array(it, float) for it in design], offset + noise(20_000))


@EXTENDED
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_narrow_sections_are_as_accurate_as_scipys(fused, dtype):
    sections = ellip(2, 1, 60, [0.01, 0.012], "band", output="sos").astype(dtype)
    assert_as_accurate("sosfilt", [sections], 1000 + noise(20_000, dtype=dtype))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1,), 0), ((319,), 0), ((320,), 0), ((1025,), -1), ((3, 700), 1), ((2, 350, 9), -2)],
)
def test_shapes_and_states(place, shape, axis):
    x, zi = noise(*shape), noise(*shape, 2, seed=1).take(0, axis % len(shape))
    zi = np.moveaxis(zi, -1, axis)
    check_signal(lambda s, x, zi: s.lfilter(*SECOND_ORDER, x, axis, zi), x, zi, error=1e-14)
    both = np.stack([zi, -2 * zi])
    check_signal(lambda s, x, zi: s.sosfilt(SECTIONS, x, axis, zi), x, both, error=1e-12)


def test_layouts(place):
    x = noise(400, 10)
    check_signal(lambda s, x: s.lfilter(*SECOND_ORDER, x.T[::2, ::-1]), x, error=1e-14)
    check_signal(lambda s, x: s.lfilter(*SECOND_ORDER, x.T, 0, x[:2, :1]), x, error=1e-14)


def test_complex_data_and_filters(place):
    x, zi = noise(2, 400, dtype="complex128"), noise(2, 2, dtype="complex128")
    check_signal(lambda s, x, zi: s.lfilter(*SECOND_ORDER, x, zi=zi), x, zi, error=1e-14)
    check_signal(lambda s, x, zi: s.lfilter([1j, 2], [2, -1.5j, 0.1], x, 1, zi), x, zi, error=1e-14)


def test_more_sections_than_one_pass_takes(place):
    sections, zi = butter(20, 0.3, output="sos"), noise(10, 2)
    check_signal(lambda s, x, zi: s.sosfilt(sections, x, zi=zi), noise(700), zi, error=1e-12)


@pytest.mark.parametrize(
    ("numerator", "denominator"), [(3, 1), (60, 1), (60, 3), (2, 34), (9, 300)]
)
@pytest.mark.parametrize("samples", [20, 400])
def test_long_polynomials(place, numerator, denominator, samples):
    b, a = noise(numerator), np.r_[2, noise(denominator - 1) / denominator]
    zi = noise(max(numerator, denominator) - 1, 2)
    check_signal(lambda s, x, zi: s.lfilter(b, a, x, 0, zi), noise(samples, 2), zi, error=1e-14)


def test_a_long_echo_spans_launches(fused):
    a = np.r_[1, np.zeros(3999), -0.9]
    check_signal(lambda s, x: s.lfilter([1.0], a, x), noise(4500))


def test_an_unstable_filter_gives_scipys_numbers(fused):
    # Division undoes the product exactly, where a run from zero would overflow.
    quotient = np.rint(5 * noise(9000))
    product = np.convolve(quotient, [1, -3, 2])[:9000]
    assert_same(signal.lfilter([1], [1, -3, 2], xp.asarray(product)) + 0.0, quotient + 0.0)
    late_start = np.r_[np.zeros(8500), np.ones(1200)]
    check_signal(lambda s, x: s.lfilter([1], [1, -3, 2], x), late_start)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nan_and_infinity_reach_only_later_outputs(fused, value):
    x = noise(2, 20_000)
    x[1, 1500] = value
    check_signal(lambda s, x: s.sosfilt(SECTIONS, x), x, error=1e-12)
    check_signal(lambda s, x: s.lfilter([0.5, 0.5], [1, -0.5], x), x, error=1e-14)
    check_signal(lambda s, x: s.lfilter([0.5, 0.5], 1, x), x, error=1e-14)


def test_a_decay_keeps_its_digits(fused):
    impulse = np.r_[1e200, np.zeros(4000)]
    expected = scipy.signal.lfilter([1], [1, -0.8], impulse)
    assert_same(signal.lfilter([1], [1, -0.8], xp.asarray(impulse)), expected, rtol=1e-12)


@pytest.mark.parametrize("padtype", ["odd", "even", "constant", None])
def test_both_ways(place, padtype):
    x = noise(3, 400)
    check_signal(lambda s, x: s.filtfilt(*SECOND_ORDER, x, 1, padtype), x, error=1e-14)
    check_signal(lambda s, x: s.sosfiltfilt(SECTIONS, x.T, 0, padtype), x, error=1e-12)


def test_a_stream_of_blocks_moves_no_data(relaxed):
    sections, x = xp.asarray(SECTIONS), on_device(noise(5000))
    state, taps = signal.sosfilt_zi(sections), scipy.signal.firwin(9, 0.5)
    for turn in range(4):
        with counting() as counts:
            y, state = signal.sosfilt(sections, x, zi=state)
            grilly.evaluate(signal.lfilter(taps, 1, signal.filtfilt(*SECOND_ORDER, y)))
        assert turn == 0 or (counts["uploads"], counts["downloads"], counts["waits"]) == (0, 0, 0)


def test_jit(fused):
    step, runs = counted(lambda x: signal.sosfiltfilt(SECTIONS, x))
    for seed in range(3):
        x = noise(500, seed=seed)
        assert_same(step(xp.asarray(x)), scipy.signal.sosfiltfilt(SECTIONS, x), atol=1e-12)
    assert len(runs) == 1


def test_jit_does_not_replay_a_design_that_may_change(fused):
    step, x = grilly.jit(lambda sos, x: signal.sosfilt(sos, x)), noise(500)
    designs = [butter(4, corner, output="sos") for corner in (0.1, 0.2, 0.3)]
    with pytest.warns(RuntimeWarning, match="filter's design"):
        found = [step(xp.asarray(sos), xp.asarray(x)) for sos in designs]
    assert_same(found, [scipy.signal.sosfilt(sos, x) for sos in designs], atol=1e-12)


def test_a_gradient_is_refused(fused):
    with pytest.raises(NotImplementedError, match="recur"):
        func.grad(lambda x: signal.sosfilt(SECTIONS, x).sum())(xp.ones(9))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda s: s.lfilter([1.0], [0, 1], [1.0]), ValueError),
        (lambda s: s.lfilter([], [1, 1], [1.0]), ValueError),
        (lambda s: s.lfilter([1], [1, 1], [1]), NotImplementedError),
        (lambda s: s.lfilter([1], [1, 1], [1.0], axis=1), ValueError),
        (lambda s: s.lfilter([1], [1, 1], [1.0], zi=[1, 2]), ValueError),
        (lambda s: s.sosfilt(2 * SECTIONS, [1.0]), ValueError),
        (lambda s: s.sosfilt(SECTIONS, [1.0], zi=[1, 2]), ValueError),
        (lambda s: s.filtfilt(*SECOND_ORDER, np.ones(9)), ValueError),
    ],
)
def test_bad_arguments(relaxed, call, error):
    for module in (scipy.signal, signal):
        with pytest.raises(error):
            call(module)
