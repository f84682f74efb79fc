"""The tables of NumPy's ziggurats, recovered from the samples that it gives for chosen bits.

A sample has a layer and an integer magnitude. Its value is that times the layer's *width*, and it
is accepted at once if the magnitude is below the layer's *limit*. The *height* is the density at
the layer's outer edge. Layer 0 is the base, which includes the tail, and layer 1 the top.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

# Where the tail begins, for the normal and the exponential.
EDGES = {True: 3.6541528853610088, False: 7.69711747013105}
# NumPy's float64 limits were computed with more digits than its widths keep.
LIMIT_MARGIN = 4


def state_that_gives(first: int, second: int) -> dict[str, Any]:
    """Of an SFC64 whose next two outputs are these."""
    words = [first, 0, (second - 1) * pow(9, -1, 2**64) % 2**64, 0]
    state = {"state": np.array(words, np.uint64)}
    return {"bit_generator": "SFC64", "state": state, "has_uint32": 0, "uinteger": 0}


def _widths(is_normal: bool) -> NDArray[Any]:
    """The samples of magnitude one. A zero follows, which passes the top layer's wedge."""
    generator = np.random.Generator(np.random.SFC64(0))
    draw = generator.standard_normal if is_normal else generator.standard_exponential
    widths = np.empty(256)
    for layer in range(256):
        bits = layer | 1 << 9 if is_normal else (layer | 1 << 8) << 3
        generator.bit_generator.state = state_that_gives(bits, 0)
        widths[layer] = draw()
    return widths


def table(is_normal: bool, dtype: DType) -> NDArray[Any]:
    """Limits, widths and heights. In float64 only the widths are NumPy's to the last bit."""
    steps = 2.0 ** (52 if is_normal else 53)
    edges = _widths(is_normal) * steps
    inner_shares = np.roll(edges, 1) / edges
    inner_shares[1] = 0
    heights = np.exp(-0.5 * edges**2 if is_normal else -edges)
    heights[0] = 1
    if dtype == _dtypes.float64:
        return np.array([np.rint(inner_shares * steps), edges / steps, heights])
    rows = np.array([np.rint(inner_shares * 2**23), edges / 2**23, heights])
    if not is_normal:
        # NumPy's were written with nine digits, which moves four of them by an ulp.
        rows = np.array([[float(f"{it:.9g}") for it in row] for row in rows])
    return rows.astype(dtype)


@functools.cache
def table_on(device: Device, is_normal: bool, dtype: DType) -> Array:
    return _native.adopt_host(device._context, table(is_normal, dtype))
