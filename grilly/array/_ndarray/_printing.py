"""`repr` and `str`, which are NumPy's. Of a large array only the corners that show are read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime._observing import observe

# Up to this size, one transfer costs less than picking the corners.
_READ_WHOLE_BYTES = 1 << 20


def _read(x: Array) -> NDArray[Any]:
    # Nothing is computed from text, so an observer that differentiates has no need to object.
    with observe(None):
        return _native.read_host(x)


def _is_read_whole(x: Array) -> bool:
    options = np.get_printoptions()
    summarised = x.size > options["threshold"] and not options.get("override_repr")
    return x.nbytes <= _READ_WHOLE_BYTES or not summarised


def _corners(x: Array) -> NDArray[Any]:
    """Each long axis cut down to its two ends, and still long enough to be summarised."""
    kept = np.get_printoptions()["edgeitems"] + 1
    axes = []
    for extent, stride in zip(x.shape, x._strides, strict=True):
        if extent > 2 * kept:
            axes += [(2, (extent - kept) * stride), (kept, stride)]
        elif extent > 1:
            axes.append((extent, stride))
    ends = _native.view(x, [extent for extent, _ in axes], [stride for _, stride in axes])
    shape = [min(extent, 2 * kept) for extent in x.shape]
    return _read(ends).reshape(shape)


def _whole(x: Array) -> Any:
    data = _read(x)
    return data[()] if x._is_scalar else data


def as_repr(x: Array) -> str:
    if _is_read_whole(x):
        return repr(_whole(x))
    corners = _corners(x)
    with np.printoptions(threshold=0):
        text = repr(corners)
    body, has_shape, rest = text.rpartition(f"shape={corners.shape}")
    if not has_shape:
        return text
    body, extras = body.rstrip(), f"shape={x.shape}{rest}"
    width = len(body.rpartition("\n")[2]) + 1 + len(extras)
    fits = width <= np.get_printoptions()["linewidth"]
    return body + (" " if fits else "\n" + " " * len("array(")) + extras


def as_str(x: Array) -> str:
    if _is_read_whole(x):
        return str(_whole(x))
    corners = _corners(x)
    with np.printoptions(threshold=0):
        return str(corners)


def formatted(x: Array, specification: str) -> str:
    if x.ndim == 0:
        return format(_whole(x), specification)
    if specification:
        raise TypeError(f"the format {specification!r} needs a 0-d array, not shape {x.shape}")
    return as_str(x)
