"""The connected components of a mask. A device waits once, to learn that it has found them all."""

from typing import Any

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.constants import constant
from grilly._ops.creation import counting
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.gather import gather
from grilly._ops.pieces import UNTILED_WORK, Work, long_shader
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.scan import scan_on_device
from grilly._runtime import _dtypes, _views

# Only atomics on 32 bits are certain, and the number of links bounds an invocation's loop.
_MOST_ELEMENTS, _MOST_AXES = 2**31 - 256, 9
_LEAST_RANK = 3
_STEPS_IN_LAUNCH = 4096


def can_connect(x: Array) -> bool:
    return x.size <= _MOST_ELEMENTS and x.ndim <= _MOST_AXES


def _roots(x: Array, structure: NDArray[Any], seeds: Array | None) -> Array:
    """For each element, -1 if it is zero, 0 if a seed is connected to it, or else one more than
    the position of its component's first element.
    """
    missing = max(_LEAST_RANK - x.ndim, 0)
    backward = structure.ravel()[: structure.size // 2]
    links_rows = int(backward[-1])
    links = np.array(np.unravel_index(np.flatnonzero(backward[:-1]), structure.shape)).T - 1
    # A table cannot be empty, so it has one more row than is used.
    table = constant(np.pad(links, ((0, 1), (missing, 0))).astype(np.int32), x.device)
    parents, workgroups = _views.allocate(x, (x.size + 1,), _dtypes.int32), workgroups_for(x.size)
    shader("filters/runs.comp", FETCHED=_dtypes.bool_).launch_fused(
        workgroups, x, False, parents=parents, links_rows=links_rows, width=x.shape[-1]
    )
    work = Work(x.size * (len(links) + 4) * 4 * UNTILED_WORK, "float32")
    kernel = long_shader("filters/components.comp", work, FLAG=_dtypes.bool_, RANK=missing + x.ndim)
    while True:
        unfinished = _native.full(x.device._context, (2,), _dtypes.uint32, 0)
        for unites in (1, 0):
            kernel.launch(
                workgroups,
                parents=parents,
                unfinished=unfinished,
                seeds=seeds,
                links=table,
                count=x.size,
                link_count=len(links),
                links_rows=links_rows,
                unites=unites,
                steps=_STEPS_IN_LAUNCH,
                extents=[1] * missing + list(x.shape),
            )
        if not _native.read_host(unfinished)[0]:
            return parents[1:]


def _label_rule(x: Array, structure: NDArray[Any]) -> Outline:
    """Numbers the components from 1 in the order of their first elements, and counts them.

    `structure` is symmetric, and has three booleans along each of the one or more axes of `x`.
    """
    return Outline((Result(x.shape, _dtypes.int32), Result((), _dtypes.int32)), x.size)


def _label_on_host(data: NDArray[Any], structure: NDArray[Any]) -> Any:
    return scipy.ndimage.label(data != 0, structure)


def _label_on_device(x: Array, structure: NDArray[Any]) -> tuple[Array, Array]:
    roots = _roots(x, structure, None)
    numbers = scan_on_device("add", roots == counting(x.size, x.device) + 1, 0, roots.dtype, True)
    labels = gather(numbers, (OPERATIONS["maximum"](roots, 0),), 0)
    return _views.reshaped(labels, x.shape), numbers[-1]


label_components = primitive(
    "label_components", _label_rule, host=_label_on_host, device=_label_on_device
)


def _flood_rule(x: Array, seeds: Array, structure: NDArray[Any]) -> Outline:
    """The components of `x` that hold one of `seeds`, which are booleans."""
    return Outline(Result(x.shape, _dtypes.bool_), x.size)


def _flood_on_host(data: NDArray[Any], seeds: NDArray[Any], structure: NDArray[Any]) -> Any:
    labels, count = _label_on_host(data, structure)
    is_reached = np.zeros(count + 1, bool)
    is_reached[labels[seeds]] = True
    is_reached[0] = False
    return is_reached[labels]


def _flood_on_device(x: Array, seeds: Array, structure: NDArray[Any]) -> Array:
    return _views.reshaped(_roots(x, structure, _views.contiguous(seeds)) == 0, x.shape)


flood = primitive("flood", _flood_rule, host=_flood_on_host, device=_flood_on_device)
