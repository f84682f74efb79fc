"""Structuring elements. They are small, so the host makes them."""

import functools
from typing import Any

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from grilly._native import Array
from grilly.array._common._conversion import asarray
from grilly.scipy._function import function
from grilly.scipy.ndimage._arguments import for_each_axis, on_host


@functools.lru_cache(maxsize=8)
def nearest_neighbours(ndim: int) -> NDArray[Any]:
    """The default structure, which must not be written."""
    return np.asarray(scipy.ndimage.generate_binary_structure(ndim, 1))


@function
def generate_binary_structure(rank: int, connectivity: int) -> Array:
    """The neighbours that differ from the middle along at most `connectivity` of `rank` axes.

    >>> generate_binary_structure(2, 1).astype(int).tolist()
    [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    """
    return asarray(scipy.ndimage.generate_binary_structure(on_host(rank), on_host(connectivity)))


@function
def iterate_structure(structure: Any, iterations: int, origin: Any = None) -> Any:
    """The structure that does in one step what `iterations` do, and its origin if one is given."""
    device = structure.device if type(structure) is Array else None
    structure = np.asarray(on_host(structure))
    grown = asarray(scipy.ndimage.iterate_structure(structure, on_host(iterations)), device=device)
    if origin is None or iterations < 2:
        return grown
    return grown, [iterations * each for each in for_each_axis(origin, structure.ndim)]
