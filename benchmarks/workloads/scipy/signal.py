"""Rows for `scipy.signal`: recursive filters, convolutions, resampling and spectra."""

from typing import Any

import numpy as np

from benchmarks import checks
from benchmarks.inputs import Inputs
from benchmarks.workload import Workload
from benchmarks.workloads.scipy.common import row, scipys

_FLOAT64 = np.float64


def _low_pass(order: int, output: str) -> Any:
    return scipys(np, "signal").butter(order, 0.1, output=output)


def _one_signal(inputs: Inputs) -> Any:
    return inputs.normal(inputs.count(1 << 24), dtype=_FLOAT64)


def _channels(inputs: Inputs) -> Any:
    return inputs.normal(inputs.side(512), inputs.side(32768), dtype=_FLOAT64)


def _image(inputs: Inputs) -> Any:
    return inputs.normal(inputs.side(4096), inputs.side(4096))


def _lfilter(xp: Any, x: Any, b: Any, a: Any) -> Any:
    return scipys(xp, "signal").lfilter(b, a, x)


def _sosfilt(xp: Any, x: Any, sos: Any) -> Any:
    return scipys(xp, "signal").sosfilt(sos, x)


WORKLOADS: list[Workload] = [
    row("lfilter_long", _lfilter, lambda inputs: (_one_signal(inputs), *_low_pass(4, "ba"))),
    row("lfilter_channels", _lfilter, lambda inputs: (_channels(inputs), *_low_pass(4, "ba"))),
    row("sosfilt_long", _sosfilt, lambda inputs: (_one_signal(inputs), _low_pass(8, "sos"))),
    row("sosfilt_channels", _sosfilt, lambda inputs: (_channels(inputs), _low_pass(8, "sos"))),
    row(
        "convolve2d",
        lambda xp, x, kernel: scipys(xp, "signal").convolve2d(x, kernel, "same", "symm"),
        lambda inputs: (_image(inputs), inputs.normal(7, 7)),
        check=checks.close(),
    ),
    row(
        "fftconvolve",
        lambda xp, x, kernel: scipys(xp, "signal").fftconvolve(x, kernel, "same"),
        lambda inputs: (_image(inputs), inputs.normal(inputs.side(129), inputs.side(129))),
        check=checks.close(),
    ),
]
