"""Checks a key with index arrays, and brings it into one form by NumPy's rules."""

import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.indexing.compact import nonzero
from grilly._ops.indexing.keys import selected_shape
from grilly._runtime import _views
from grilly.array._common._conversion import as_arrays, asarray, with_our_arrays
from grilly.array._indexing._bounds import check_now, check_within


class AdvancedKey(NamedTuple):
    """The key as `view[:, ..., :, *indices]`: its basic items are applied already."""

    view: Array
    axis: int  # of the view, from which the indices cover its axes in order
    indices: tuple[Array, ...]  # integer arrays, and masks of at least one dimension

    @property
    def only_mask(self) -> Array | None:
        """The mask, if there is no other index array and it has the shape of its axes."""
        first = self.indices[0]
        fits = first.shape == self.view.shape[self.axis : self.axis + first.ndim]
        return first if len(self.indices) == 1 and is_mask(first) and fits else None

    def resolved(self) -> tuple[tuple[Array, ...], tuple[int, ...]]:
        """An integer array for each axis, and the shape of the selection. A mask waits."""
        view, axis, given = self
        indices = tuple([one for it in given for one in (nonzero(it) if is_mask(it) else (it,))])
        shape = selected_shape(view, indices, axis)
        if 0 in shape or view.size == 0:
            check_now(view, indices, axis)
        return indices, shape


def is_mask(index: Array | NDArray[Any]) -> bool:
    return index.dtype.kind == "b"


def _read_item(item: Any) -> Any:
    """None, an ellipsis, a slice, an int, or a Grilly or NumPy array of integers or booleans."""
    if item is None or item is ... or isinstance(item, slice):
        return item
    if not isinstance(item, Array | np.ndarray):
        if hasattr(item, "__index__") and not isinstance(item, bool | np.bool_):
            return operator.index(item)
        try:
            array = np.asarray(item)
        except ValueError:
            if (ours := with_our_arrays(item)) is None:
                raise
            return _read_item(asarray(ours))
        if array.size and array.dtype.kind not in "biu":
            raise IndexError(
                "only integers, slices, ellipsis, None and integer or boolean arrays are valid"
                f" indices, not {item!r:.80}"
            )
        return array if array.size or is_mask(array) else array.astype(np.int64)
    if item.dtype.kind not in "biu":
        raise IndexError(f"arrays used as indices must hold integers or booleans, not {item.dtype}")
    return item


def read_items(key: Any) -> tuple[Any, ...]:
    return tuple(map(_read_item, key if isinstance(key, tuple) else (key,)))


def is_basic(items: tuple[Any, ...]) -> bool:
    return not any(isinstance(item, Array | np.ndarray) for item in items)


def _count_axes(item: Any) -> int:
    """How many axes of the array an item uses up."""
    if isinstance(item, Array | np.ndarray) and is_mask(item):
        return item.ndim
    return 0 if item is None or item is ... else 1


def _check_mask(mask: Array | NDArray[Any], shape: tuple[int, ...], first_axis: int) -> None:
    for axis, extent in enumerate(mask.shape, first_axis):
        if extent not in (shape[axis], 0):
            raise IndexError(
                f"boolean index did not match indexed array along axis {axis}; size of axis is"
                f" {shape[axis]} but size of corresponding boolean axis is {extent}"
            )


def parse(x: Array, items: tuple[Any, ...]) -> AdvancedKey:
    """`items` comes from `read_items`, and holds an array."""
    if sum([item is ... for item in items]) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    used = sum(map(_count_axes, items))
    if used > x.ndim:
        raise IndexError(
            f"too many indices for array: array is {x.ndim}-dimensional, but {used} were indexed"
        )

    basic: list[Any] = []
    indices: list[Any] = []
    covered: list[int] = []  # the view's axes that index arrays cover
    advanced: list[int] = []  # the places in the key of arrays and integers
    from_host: list[tuple[NDArray[Any], int, int]] = []
    axis = view_axis = 0
    for place, item in enumerate(items):
        width = x.ndim - used if item is ... else _count_axes(item)
        if isinstance(item, int):
            advanced.append(place)
            basic.append(item)
        elif isinstance(item, Array | np.ndarray):
            advanced.append(place)
            if is_mask(item):
                _check_mask(item, x.shape, axis)
            elif isinstance(item, np.ndarray):
                from_host.append((item, x.shape[axis], axis))
            # A lone boolean is a mask over a new axis of one element.
            kept: list[slice | None] = [slice(None) if width else None] * max(width, 1)
            indices.append(item if width else item[None])
            basic += kept
            covered += range(view_axis, view_axis + len(kept))
            view_axis += len(kept)
        else:
            basic += [slice(None)] * width if item is ... else [item]
            view_axis += width if item is ... else 1
        axis += width

    view = x[tuple(basic)]
    # Whether anything is selected beside a mask is not known yet, so the device checks then.
    if from_host and all(index.size and not is_mask(index) for index in indices):
        for arguments in from_host:
            check_within(*arguments)
    first = covered[0]
    if advanced[-1] - advanced[0] >= len(advanced):
        # Index arrays with something between them put their axes first.
        others = [axis for axis in range(view.ndim) if axis not in covered]
        view, first = _views.permuted(view, covered + others), 0
    arrays = as_arrays("indexing", x, *indices)[1:]
    return AdvancedKey(view, first, tuple(arrays))
