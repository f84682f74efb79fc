"""Numbers the objects in an image, and finds the boxes that hold them."""

import operator
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._ops.filters.components import can_connect, label_components
from grilly._ops.filters.edges import in_dtype
from grilly._runtime import _dtypes
from grilly.array._common._function import Operand
from grilly.scipy._function import LeftToSciPy, function
from grilly.scipy.ndimage import _windows
from grilly.scipy.ndimage._arguments import on_host
from grilly.scipy.ndimage._output import deliver, is_array
from grilly.scipy.ndimage._structures import nearest_neighbours


def _links(structure: Any, ndim: int) -> Any:
    links = nearest_neighbours(ndim) if structure is None else np.asarray(on_host(structure), bool)
    if links.ndim != ndim:
        raise RuntimeError(f"structure and input must have equal rank, not {links.ndim} and {ndim}")
    if links.shape != (3,) * ndim:
        raise ValueError(f"structure dimensions must be equal to 3, but its shape is {links.shape}")
    if not np.array_equal(links, _windows.mirrored(links)):
        raise ValueError("structure must be symmetric about its middle")
    return links


def _largest_whole_number(dtype: np.dtype[Any]) -> int:
    if dtype.kind in "iu":
        return int(np.iinfo(dtype).max)
    return 1 if dtype.kind == "b" else int(2 / float(xp.finfo(dtype).eps))


@function
def label(input: Operand, structure: Any = None, output: Any = None) -> Any:
    """Numbers the connected objects from 1, and counts them. Waits for the device.

    Only the count is returned if `output` is an array.

    >>> labels, count = label(xp.asarray([1, 1, 0, 1]))
    >>> labels.tolist(), count
    ([1, 1, 0, 2], 2)
    """
    _windows.check_real(input)
    if not can_connect(input):
        raise LeftToSciPy("with 2**31 elements or ten axes")
    links = _links(structure, input.ndim)
    if is_array(output) and output.shape != input.shape:
        raise ValueError(f"output shape not correct: {output.shape} instead of {input.shape}")
    given = output.dtype if is_array(output) else output
    dtype = _dtypes.int32 if given is None else _dtypes.as_dtype(given)
    if input.ndim and input.size:
        labels, total = label_components(input, links)
    else:
        labels = xp.asarray(input != 0)
        total = labels.sum()
    count = int(total)
    if count > _largest_whole_number(dtype):
        raise RuntimeError(f"insufficient bit-depth in requested output type: {count} as {dtype}")
    result = deliver(in_dtype(labels, dtype), output)
    return count if is_array(output) else (result, count)


@function
def find_objects(input: Operand, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """For each label from 1, the slices of its box, or None. Waits for the device."""
    _windows.check_real(input)
    count = max(operator.index(input.max() if max_label < 1 else max_label), 0)
    labels = xp.atleast_1d(in_dtype(input, _dtypes.int64) if input.dtype.kind in "bf" else input)
    # A box is spanned by the ends of the object's runs along the last axis.
    is_end = xp.ones(labels.shape, bool, device=input.device)
    middle = labels[..., 1:-1]
    is_end[..., 1:-1] = (middle != labels[..., :-2]) | (middle != labels[..., 2:])
    places = xp.nonzero(is_end & (labels > 0) & (labels <= count))
    owners = labels[places].astype(_dtypes.int64) - 1
    # The last element's place is negated, so that both ends are a minimum.
    corners = xp.full((count, 2, labels.ndim), labels.size, device=input.device)
    if owners.size:
        ends = xp.stack(places, axis=1)
        xp.minimum.at(corners, owners, xp.stack([ends, -ends], axis=1))
    return [
        None
        if first[0] == labels.size
        else tuple(
            [slice(low, 1 - high) for low, high in zip(first, last, strict=True)][: input.ndim]
        )
        for first, last in corners.tolist()
    ]
