"""Filtering forwards and then backwards, and the steady states that it starts from."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly.array._common._arguments import axis_of
from grilly.scipy._function import LeftToSciPy, function
from grilly.scipy.signal._arguments import along, designed, operands, read, table, with_extent
from grilly.scipy.signal._recursive import checked_sections, lfilter, sosfilt


def _beside(design: Any, *given: Any) -> Any:
    device = next((x.device for x in given if type(x) is Array), None)
    return xp.asarray(design, device=device)


@function
def lfilter_zi(b: Any, a: Any) -> Any:
    """The state of `lfilter` long after a unit step. SciPy works it out on the host."""
    return _beside(designed("lfilter_zi", read(b), read(a)), b, a)


@function
def sosfilt_zi(sos: Any) -> Any:
    """The state of `sosfilt` long after a unit step. SciPy works it out on the host."""
    return _beside(designed("sosfilt_zi", read(sos)), sos)


def _margin(name: str, samples: int, padtype: str | None, padlen: int | None, taps: int) -> int:
    if padtype not in ("even", "odd", "constant", None):
        raise ValueError(
            f"{name}: padtype must be 'even', 'odd', 'constant' or None, not {padtype!r}"
        )
    margin = 0 if padtype is None else 3 * taps if padlen is None else operator.index(padlen)
    if samples <= margin:
        raise ValueError(
            f"The length of the input vector x must be greater than padlen, which is {margin}."
        )
    return max(margin, 0)


def _extended(x: Array, axis: int, padtype: str | None, margin: int) -> Array:
    if margin == 0:
        return x
    first, last = along(x, axis, 1), along(x, axis, -1, None)
    before, after = along(x, axis, margin, 0, -1), along(x, axis, -2, -margin - 2, -1)
    if padtype == "odd":
        before, after = 2 * first - before, 2 * last - after
    elif padtype == "constant":
        before, after = xp.broadcast_to(first, before.shape), xp.broadcast_to(last, after.shape)
    return xp.concat([before, x, after], axis=axis)


def _both_ways(
    run: Callable[..., Any], steady: Array, x: Array, axis: int, padtype: str | None, margin: int
) -> Array:
    y = _extended(x, axis, padtype, margin)
    for _ in range(2):
        y = along(run(y, axis, steady * along(y, axis, 1))[0], axis, None, None, -1)
    return along(y, axis, margin, margin + x.shape[axis])


@function
def filtfilt(
    b: Any,
    a: Any,
    x: Any,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
) -> Array:
    """`lfilter` forwards and then backwards, which shifts no phase. The host reads `b` and `a`."""
    if method == "gust":
        raise LeftToSciPy("with Gustafsson's method")
    if method != "pad":
        raise ValueError(f"filtfilt: method must be 'pad' or 'gust', not {method!r}")
    b, a, (x,) = np.atleast_1d(read(b)), np.atleast_1d(read(a)), operands("filtfilt", x)
    axis = axis_of("filtfilt", axis, x.ndim)
    margin = _margin("filtfilt", x.shape[axis], padtype, padlen, max(len(a), len(b)))
    steady = designed("lfilter_zi", b, a).reshape(with_extent((1,) * x.ndim, axis, -1))
    return _both_ways(
        lambda *rest: lfilter(b, a, *rest), table(steady, x), x, axis, padtype, margin
    )


@function
def sosfiltfilt(
    sos: Any, x: Any, axis: int = -1, padtype: str | None = "odd", padlen: int | None = None
) -> Array:
    """`sosfilt` forwards and then backwards, which shifts no phase. The host reads `sos`."""
    sections, (x,) = checked_sections(sos), operands("sosfiltfilt", x)
    if x.ndim == 0:
        raise ValueError("sosfiltfilt: x must be at least 1-D")
    axis = axis_of("sosfiltfilt", axis, x.ndim)
    first_order = int(min(np.count_nonzero(sections[:, last] == 0) for last in (2, 5)))
    taps = 2 * len(sections) + 1 - first_order
    margin = _margin("sosfiltfilt", x.shape[axis], padtype, padlen, taps)
    steady = designed("sosfilt_zi", sections).reshape(-1, *with_extent((1,) * x.ndim, axis, 2))
    return _both_ways(
        lambda *rest: sosfilt(sections, *rest), table(steady, x), x, axis, padtype, margin
    )
