"""What several of the analysis functions need."""

import math

from grilly import _host, _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import kind_of
from grilly.array._common._arguments import Axes, axes_of, default_float
from grilly.array._common._conversion import cast
from grilly.array._manipulation._shapes import permute_dims, reshape


def is_inexact(x: Array) -> bool:
    return kind_of(x.dtype) in "fc"


def inexact(x: Array) -> Array:
    """`x`, with integers and booleans as the default float."""
    return x if is_inexact(x) else cast(x, default_float(x.device))


def widest(x: Array) -> Array:
    """`x` in at least the default float, as NumPy computes what it fits or interpolates."""
    return cast(x, _dtypes.promote([inexact(x).dtype, default_float(x.device)]))


def is_known_true(name: str, condition: Array) -> bool:
    """Whether some of `condition` holds, if the host has computed it. It never waits to see."""
    return _host.takes(name, condition) and bool(_native.read_host(condition).any())


def vector(name: str, what: str, x: Array) -> Array:
    if x.ndim != 1:
        raise ValueError(f"{name}: {what} must have one axis, not shape {x.shape}")
    return x


def as_rows(name: str, x: Array, axis: Axes, keepdims: bool) -> tuple[Array, tuple[int, ...]]:
    """`x` as a matrix whose rows hold the given axes, and the shape with those reduced."""
    axes = axes_of(name, axis, x.ndim)
    kept = [place for place in range(x.ndim) if place not in axes]
    shape = [x.shape[place] for place in kept]
    length = math.prod([x.shape[place] for place in axes])
    rows = reshape(permute_dims(x, (*kept, *axes)), (math.prod(shape), length))
    if keepdims:
        shape = [1 if place in axes else extent for place, extent in enumerate(x.shape)]
    return rows, tuple(shape)


def shaped(x: Array, shape: tuple[int, ...]) -> Array:
    """A fresh result in its final shape."""
    return _native.as_scalar(reshape(x, shape))
