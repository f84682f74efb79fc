"""The arguments that SciPy's transforms share."""

import operator
import os
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from grilly._native import Array
from grilly._ops.fft.fourier import Norm
from grilly._runtime import _dtypes
from grilly.array._common._conversion import cast
from grilly.array._common._inexact import inexact
from grilly.scipy._function import function

Body = TypeVar("Body", bound=Callable[..., Any])


def named(name: str, summary: str) -> Callable[[Body], Body]:
    """`function`, for one of several that a factory makes from the same body."""

    def publish(body: Body) -> Body:
        body.__name__ = body.__qualname__ = name
        body.__doc__ = f"{summary} Does not wait."
        return function(body)

    return publish


def floating(x: Array) -> Array:
    x = inexact(x)
    return cast(x, _dtypes.computing_dtype(x.dtype))


def check_options(norm: Norm, workers: int | None) -> None:
    """`workers` means nothing to a device, but is refused where SciPy refuses it."""
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"')
    if workers is not None and workers == 0:
        raise ValueError("workers must not be zero")
    if workers is not None and workers < (least := -(os.cpu_count() or 1)):
        raise ValueError(f"workers value out of range; got {workers}, the least is {least}")


def checked_points(points: Any) -> int:
    if points < 1:
        raise ValueError(f"invalid number of data points ({points}) specified")
    return operator.index(points)


def integers(name: str, given: Any) -> list[int]:
    try:
        return [operator.index(item) for item in (given if np.iterable(given) else [given])]
    except TypeError:
        raise ValueError(
            f"{name} must be a scalar or iterable of integers, not {given!r}"
        ) from None


def sizes_by_axis(x: Array, s: Any, axes: Any) -> dict[int, int]:
    """The points along each axis that is transformed, in the order given."""
    sizes = None if s is None else integers("shape", s)
    if axes is None:
        if sizes is not None and len(sizes) > x.ndim:
            raise ValueError(f"shape requires more axes than are present: {s} for {x.shape}")
        axes = range(0 if sizes is None else x.ndim - len(sizes), x.ndim)
    chosen = integers("axes", axes)
    if not all(-x.ndim <= axis < x.ndim for axis in chosen):
        raise ValueError(f"axes exceeds dimensionality of input: {axes} for {x.shape}")
    chosen = [axis % x.ndim for axis in chosen]
    if len(set(chosen)) != len(chosen):
        raise ValueError(f"all axes must be unique, unlike {axes}")
    if sizes is None or not chosen:
        sizes = [-1] * len(chosen)
    if len(sizes) != len(chosen):
        raise ValueError(
            f"when given, axes and shape arguments have to be of the same length: {axes} and {s}"
        )
    sizes = [x.shape[axis] if n == -1 else n for axis, n in zip(chosen, sizes, strict=True)]
    if min(sizes, default=1) < 1:
        raise ValueError(f"invalid number of data points ({sizes}) specified")
    return dict(zip(chosen, sizes, strict=True))
