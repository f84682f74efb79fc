"""How an array goes on past its edges, and the windows that then fit into it."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.extend import extend
from grilly._runtime._dtypes import DType

# From the names of `scipy.ndimage` to those of `numpy.pad`.
_PADDINGS: dict[str, Any] = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
    "wrap": "wrap",
}
MODES = (*_PADDINGS, "constant")


class Edges(NamedTuple):
    margins: tuple[tuple[int, int], ...]  # so many elements before and after each axis
    mode: str  # one of MODES
    fill: Any = 0  # for "constant"

    @property
    def window(self) -> tuple[int, ...]:
        """The shape that has as many places as the array has elements."""
        return tuple([before + 1 + after for before, after in self.margins])

    def around(self, shape: Sequence[int]) -> tuple[int, ...]:
        """The shape with the margins."""
        return tuple([extent + sum(both) for extent, both in zip(shape, self.margins, strict=True)])

    def inside(self, shape: Sequence[int]) -> tuple[slice, ...]:
        """Where an array of this shape lies between the margins."""
        pairs = zip(shape, self.margins, strict=True)
        return tuple([slice(before, before + extent) for extent, (before, _) in pairs])

    def fits(self, dtype: DType) -> bool:
        """Whether the margins can have this dtype: floats may round, and integers may not."""
        if self.mode != "constant" or dtype.kind not in "iu":
            return True
        limits = np.iinfo(dtype)
        return bool(limits.min <= self.fill <= limits.max and self.fill == int(self.fill))


def in_dtype(x: Array, dtype: DType) -> Array:
    return x if x.dtype == dtype else _native.convert(x, dtype)


def as_element(value: Any, dtype: DType) -> Any:
    """NumPy's scalar, by a cast that wraps or overflows in silence."""
    with np.errstate(all="ignore"):
        return np.asarray(value).astype(dtype)[()]


def padded(x: Array, edges: Edges) -> Array:
    """`x`, which is not empty, with its margins. It is pending on a device, or `x` itself."""
    shape = edges.around(x.shape)
    if shape == x.shape:
        return x
    if edges.mode != "constant":
        before = tuple([before for before, _ in edges.margins])
        return extend(x, before, shape, _PADDINGS[edges.mode])
    result = _native.full(x.device._context, shape, x.dtype, as_element(edges.fill, x.dtype))
    result[edges.inside(x.shape)] = x
    return result


def places(shape: Sequence[int], window: Sequence[int]) -> tuple[int, ...]:
    """How many places the window has along each axis."""
    return tuple([extent - width + 1 for extent, width in zip(shape, window, strict=True)])


def windows(x: Array, window: Sequence[int]) -> Array:
    """A view with the axes of the places, and then those of the window."""
    return _native.view(x, (*places(x.shape, window), *window), x._strides * 2, writable=False)


def shifts(x: Array, window: Sequence[int]) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Each element of the window in C order, with a view of what it meets at all places."""
    shape = places(x.shape, window)
    for tap in np.ndindex(*window):
        offset = sum(map(math.prod, zip(tap, x._strides, strict=True)))
        yield tap, _native.view(x, shape, x._strides, offset=offset, writable=False)


def by_scipy(function: Callable[..., Any], data: NDArray[Any], edges: Edges, **options: Any) -> Any:
    """Calls one of the filters of `scipy.ndimage`, whose window is that of `edges`."""
    origins = [before - (before + after + 1) // 2 for before, after in edges.margins]
    origin = origins[0] if data.ndim == 1 else origins
    options |= {"mode": edges.mode, "cval": edges.fill, "origin": origin}
    pairs = zip(edges.margins, data.shape, strict=True)
    if edges.mode == "constant" or all(max(both) < extent for both, extent in pairs):
        return function(data, **options)
    # SciPy 1.18 can read outside an array that has to be repeated.
    whole = np.pad(data, edges.margins, _PADDINGS[edges.mode])
    return function(whole, **options)[edges.inside(data.shape)].copy()
