"""The primitive that upsamples, filters and downsamples along the middle of three axes."""

from typing import Any

import numpy as np
import scipy.signal
from numpy.typing import NDArray

from grilly._compiler.shader import workgroups_for
from grilly._native import Array
from grilly._ops.filters.edges import in_dtype
from grilly._ops.pieces import UNTILED_WORK, long_shader, work_in
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide

_LAGS_IN_LAUNCH = 1 << 13


def _rule(x: Array, taps: Array, up: int, down: int, kept: range) -> Outline:
    """Those outputs of `upfirdn`, in the dtype of `x`, which is not empty. Later ones are zero."""
    outer, _, inner = x.shape
    steps = outer * len(kept) * inner * ceiling_divide(taps.size, up)
    return Outline(Result((outer, len(kept), inner), x.dtype), steps)


def _on_host(x: NDArray[Any], taps: NDArray[Any], up: int, down: int, kept: range) -> Any:
    y = scipy.signal.upfirdn(taps.astype(x.dtype), x, up, down, 1)[:, kept.start : kept.stop]
    return np.pad(y, ((0, 0), (0, len(kept) - y.shape[1]), (0, 0)))


def _on_device(x: Array, taps: Array, up: int, down: int, kept: range) -> Array:
    outer, samples, inner = x.shape
    y, taps = _views.allocate(x, (outer, len(kept), inner), x.dtype), in_dtype(taps, x.dtype)
    lags = ceiling_divide(taps.size, up)
    work = work_in(x.dtype, y.size * min(lags, _LAGS_IN_LAUNCH) * UNTILED_WORK)
    for first_lag in range(0, lags, _LAGS_IN_LAUNCH):
        long_shader("recurrence/polyphase.comp", work, T=x.dtype).launch(
            workgroups_for(y.size),
            x=x,
            taps=taps,
            y=y,
            x_strides=x._strides,
            tap_stride=taps._strides[0],
            samples=samples,
            tap_count=taps.size,
            count=y.size,
            skipped=kept.start,
            down=down,
            first_lag=first_lag,
            end_lag=first_lag + _LAGS_IN_LAUNCH,
            reach=kept.stop * down + taps.size + up,
            up=up,
            outputs=len(kept),
            inner=inner,
        )
    return y


polyphase = primitive("polyphase", _rule, host=_on_host, device=_on_device)
