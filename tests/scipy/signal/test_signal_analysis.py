"""Resampling, smoothing and spectra. They are composed, so most cases run on the host."""

import numpy as np
import pytest
from signal_support import check_signal

import grilly.array as xp
from grilly.scipy import signal
from support import running_in, sample

MODES = [
    "constant",
    "symmetric",
    "edge",
    "reflect",
    "wrap",
    "smooth",
    "line",
    "antisymmetric",
    "antireflect",
]


@pytest.fixture
def on_host():
    with running_in("cpu"):
        yield


@pytest.mark.parametrize(("up", "down"), [(1, 1), (3, 2), (1, 7), (40, 3)])
def test_polyphase_kernel(fused, up, down):
    x, taps = sample((2, 50, 3), "float64"), sample(23, "float64")
    check_signal(lambda s, h, x: s.upfirdn(h, x[:, ::-1], up, down, 1), taps, x, error=1e-14)
    check_signal(lambda s, x: s.resample_poly(x, up, down, 1), x, error=1e-14)


def test_taps_of_several_launches(fused):
    inputs = sample(9000, "float64"), sample(8500, "float64")
    check_signal(lambda s, h, x: s.upfirdn(h, x, 1, 500), *inputs, error=1e-13)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("taps", [4, 41])
def test_continued_signals(on_host, mode, taps):
    inputs = sample(taps, "float64"), sample((6, 2), "float64")
    check_signal(lambda s, h, x: s.upfirdn(h, x, 2, 3, 0, mode, 1.5), *inputs, error=1e-13)


@pytest.mark.parametrize(
    "call",
    [
        lambda s, x: s.hilbert(x, 51, 0),
        lambda s, x: s.hilbert(x),
        lambda s, x: s.resample(x, 90, window="hann"),
        lambda s, x: s.resample(x + 1j, 20, x[:, 0]),
        lambda s, x: s.resample(x, 70, axis=1, domain="freq"),
        lambda s, x: s.resample_poly(x, 3, 2, padtype="median"),
        lambda s, x: s.decimate(x, 3),
        lambda s, x: s.decimate(x, 3, ftype="fir", zero_phase=False),
        lambda s, x: s.decimate(x, 2, ftype=s.dlti([1, 1], [1, -0.5])),
        lambda s, x: s.decimate(x, 2, ftype=s.dlti([1, 1], [1, -0.5j]), zero_phase=False),
        lambda s, x: s.detrend(x, 0, bp=[1, 20]),
        lambda s, x: s.medfilt(x, (3, 5)),
        lambda s, x: s.medfilt2d(x),
        lambda s, x: s.wiener(x, (3, 4)),
        lambda s, x: s.savgol_filter(x, 9, 3, 1, 0.5, 0),
        lambda s, x: s.savgol_filter(x, 6, 2, mode="mirror"),
        lambda s, x: s.periodogram(x, 3.0, nfft=71, axis=0),
        lambda s, x: s.periodogram(x, scaling="spectrum", detrend=False),
        lambda s, x: s.welch(x + 1j * x[::-1], nperseg=16, average="median"),
        lambda s, x: s.welch(x, nperseg=16, detrend=lambda part: part - part.mean()),
        lambda s, x: s.csd(x, x[::-1, :30], 2.0, "hamming", 16, 3, 21, "linear"),
        lambda s, x: s.coherence(x, x[::-1], nperseg=8, axis=0),
        lambda s, x: s.spectrogram(x, 5.0, nperseg=16, axis=0),
        lambda s, x: s.spectrogram(x, window=np.hanning(9), mode="complex"),
    ],
)
def test_on_the_host(on_host, call):
    check_signal(call, sample((60, 48), "float64"), error=1e-11)


def test_spectra_in_shaders(fused):
    check_signal(lambda s, x: s.welch(x, nperseg=16), sample(100, "float32"), error=1e-5)


def test_a_line_through_nan_is_an_error(on_host):
    with pytest.raises(ValueError, match="infs or NaNs"):
        signal.detrend(xp.asarray([1, np.nan, 2]))
