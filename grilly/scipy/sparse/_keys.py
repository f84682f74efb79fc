"""Indexing keys, and which entries they select."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

import grilly.array as xp
from grilly._native import Array
from grilly._ops.sorting.sort import sort_below
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly.scipy.sparse._arguments import Shape, index_dtype, is_integer, on_device
from grilly.scipy.sparse._entries import (
    Entries,
    all_of,
    cast,
    flattened,
    owners,
    runs,
    unflattened,
    zeros,
)

Index = int | range | Array
_NEW, _ARRAYS = -1, -2


class Key(NamedTuple):
    indices: tuple[Index, ...]  # one for each axis, in bounds and not negative
    parts: tuple[int, ...]  # of the result's shape: an axis with a range, a new one, or the arrays'
    joint: Shape  # of the arrays together
    shape: Shape

    @property
    def arrays(self) -> dict[int, Array]:
        return {axis: it for axis, it in enumerate(self.indices) if type(it) is Array}

    @property
    def is_outer(self) -> bool:
        """Whether no two arrays vary along the same axis."""
        return math.prod(it.size for it in self.arrays.values()) == math.prod(self.joint)


def _item(given: Any, device: Device) -> Any:
    if given is None or given is Ellipsis or isinstance(given, slice):
        return given
    if is_integer(given):
        return operator.index(given)
    if issparse(given):
        if given.dtype.kind != "b":
            raise IndexError("a sparse index must hold bools")
        return on_device(given, device)
    try:
        array = xp.asarray(given, device=device)
    except TypeError:
        array = None
    if array is None or array.ndim == 0 or array.dtype.kind == "c":
        raise IndexError(f"an index must be an integer, a slice or an array, not {given!r}")
    return array


def _is_mask(item: Any) -> bool:
    return hasattr(item, "dtype") and item.dtype.kind == "b"


def _bounded(index: int | Array, extent: int) -> int | Array:
    if isinstance(index, int):
        least = most = index
    elif index.size == 0:
        return cast(index, _dtypes.int64)
    else:
        least, most = xp.stack([xp.min(index), xp.max(index)]).tolist()
        index = cast(index, _dtypes.int64)
    if not -extent <= least <= most < extent:
        raise IndexError(f"index {most if most >= extent else least} is out of range for {extent}")
    return index % extent if least < 0 else index


def parsed(given: Any, shape: Shape, device: Device) -> Key:
    """Waits for the bounds of each index array."""
    items = [_item(it, device) for it in (given if isinstance(given, tuple) else (given,))]
    used = sum(it.ndim if _is_mask(it) else it is not None and it is not Ellipsis for it in items)
    gaps = [at for at, it in enumerate(items) if it is Ellipsis]
    if len(gaps) > 1 or used > len(shape):
        raise IndexError(f"too many indices or ellipses for shape {shape}")
    gap = gaps[0] if gaps else len(items)
    items[gap : gap + 1] = [slice(None)] * (len(shape) - used)
    indices: list[Index] = []
    picking: list[int] = []
    parts, place = [], 0
    for item in items:
        axis = len(indices)
        if item is None:
            parts.append(_NEW)
        elif isinstance(item, slice):
            parts.append(axis)
            indices.append(range(*item.indices(shape[axis])))
        else:
            place = place if picking else len(parts)
            if not _is_mask(item):
                indices.append(_bounded(item, shape[axis]))
            elif item.shape == shape[axis : axis + item.ndim]:
                indices.extend(item.nonzero())
            else:
                raise IndexError(
                    f"a mask of shape {item.shape} does not fit axis {axis} of {shape}"
                )
            picking.extend(range(axis, len(indices)))
    shapes = [it.shape for it in indices if type(it) is Array]
    try:
        joint = np.broadcast_shapes(*shapes)
    except ValueError:
        raise IndexError(f"index arrays of shapes {shapes} do not broadcast") from None
    if shapes:
        parts.insert(place if picking[-1] - picking[0] < len(picking) else 0, _ARRAYS)
    extents = [joint if it == _ARRAYS else (1 if it == _NEW else len(indices[it]),) for it in parts]  # type: ignore[arg-type]
    return Key(tuple(indices), tuple(parts), joint, sum(extents, ()))


def key_for(indices: tuple[range | Array, ...]) -> Key:
    """Of ranges and at most one vector."""
    parts = tuple([axis if isinstance(it, range) else _ARRAYS for axis, it in enumerate(indices)])
    joint = next((it.shape for it in indices if type(it) is Array), ())
    return Key(indices, parts, joint, tuple(map(len, indices)))


def _is_among(coords: Array, index: int | range) -> Array:
    if isinstance(index, int):
        return coords == index
    least, most = sorted((index[0], index[-1]))
    inside = (coords >= least) & (coords <= most)
    return (
        inside
        if abs(index.step) == 1 or least == most
        else inside & ((coords - least) % abs(index.step) == 0)
    )


def _matches(own: Array, wanted: Array, bound: int) -> tuple[Array, Array]:
    """Each pair of equal elements, as positions in `own`, which rise, and in `wanted`."""
    ordered, order = sort_below(wanted, bound)
    starts = xp.searchsorted(ordered, own)
    positions, pointers = runs(starts, xp.searchsorted(ordered, own, "right") - starts)
    return owners(pointers, positions.size), order[positions]


def selected(entries: Entries, key: Key) -> Entries:
    """The entries of the result, in the order of those that they come from. Waits."""
    if 0 in key.shape:
        nothing = entries.taken(zeros(0, entries.data, _dtypes.int64))
        coords = [nothing.coords[0].copy() for _ in key.shape]
        return entries.moved(nothing.data, coords, key.shape, True)
    masks = [
        _is_among(coords, index)
        for coords, index, extent in zip(entries.coords, key.indices, entries.shape, strict=True)
        if not isinstance(index, Array) and index != range(extent)
    ]
    kept = entries.keeping(all_of(masks)) if masks else entries.copy()
    arrays, picks = key.arrays, [zeros(kept.data.size, kept.coords[0]) for _ in key.joint]
    for axes in [[it] for it in arrays] if key.is_outer else [list(arrays)]:
        extents, wanted = (
            [entries.shape[it] for it in axes],
            xp.broadcast_arrays(*[arrays[it] for it in axes]),
        )
        own = flattened([kept.coords[it] for it in axes], extents)
        sources, places = _matches(own, flattened(wanted, extents).ravel(), math.prod(extents))
        steps = unflattened(places, ((1,) * len(key.joint) + wanted[0].shape)[-len(key.joint) :])
        kept = kept.taken(sources)
        picks = [it[sources] + step for it, step in zip(picks, steps, strict=True)]
    coords = []
    for part in key.parts:
        if part < 0:
            coords.extend(picks if part == _ARRAYS else [zeros(kept.data.size, kept.coords[0])])
        elif isinstance(index := key.indices[part], range):
            shifted = kept.coords[part] - index.start
            coords.append(shifted if index.step == 1 or len(index) == 1 else shifted // index.step)
    is_rising = all(
        isinstance(it, int) or (isinstance(it, range) and it.step > 0) for it in key.indices
    )
    return entries.moved(kept.data, coords, key.shape, entries.is_canonical and is_rising)


def targets(key: Key, values: Entries, shape: Shape) -> Entries:
    """Where entries of the selection lie in an array of `shape`."""
    picks: tuple[Array, ...] = ()
    remaining, along = list(values.coords), {}
    for part in key.parts:
        if part == _ARRAYS:
            picks, remaining = tuple(remaining[: len(key.joint)]), remaining[len(key.joint) :]
        else:
            along[part] = remaining.pop(0)
    coords, dtype = [], index_dtype(max(shape))
    for axis, index in enumerate(key.indices):
        if isinstance(index, int):
            coords.append(xp.full(values.data.size, index, dtype, device=values.data.device))
        elif isinstance(index, range):
            coords.append(
                cast(along[axis], dtype) * (index.step if len(index) > 1 else 1) + index.start
            )
        else:
            coords.append(cast(xp.broadcast_to(index, key.joint)[picks], dtype))
    return Entries(values.data, tuple(coords), shape)
