"""Writing chosen elements in place. A NumPy array can be the target too, which waits."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.indexing.gather import indices_along
from grilly._ops.masked_write import assign_where
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike, axis_of
from grilly.array._common._conversion import as_arrays, asarray, asnumpy, cast
from grilly.array._common._function import function
from grilly.array._common._operands import check_casting, flat
from grilly.array._creation._ranges import arange
from grilly.array._indexing._bounds import by_mode
from grilly.array._indexing._flat_indices import as_indices
from grilly.array._indexing._index_arrays import check_equal_extents
from grilly.array._indexing._taking import take
from grilly.array._manipulation._resizing import resize
from grilly.array._math._cumulative import cumulative_sum


@contextlib.contextmanager
def _writing(name: str, target: Any) -> Iterator[Array]:
    if type(target) is Array:
        yield target
    elif isinstance(target, np.ndarray):
        yield (x := asarray(target, copy=True))
        target[...] = asnumpy(x)
    else:
        raise TypeError(f"{name}: can only write to an array, not {type(target).__name__}")


def _assign_flat(x: Array, indices: Array, values: ArrayLike) -> None:
    if (view := _views.reshaped_view(x, (x.size,))) is not None:
        view[indices] = values
        return
    # Elements that are only read are written back too.
    with _native.Exclusive():
        elements = flat(x)
        elements[indices] = values
        x[...] = _views.reshaped(elements, x.shape)


def _values(x: Array, given: ArrayLike) -> Array:
    return flat(asarray(given, x.dtype, device=x.device))


@function
def put(a: Array, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Writes `v`, repeated as needed, at the flat indices `ind`. Does not wait.

    `mode` is "wrap", "clip" or "raise", which treats indices as indexing does.
    """
    with _writing("put", a) as x:
        indices, values = flat(as_indices("put", as_arrays("put", x, ind)[1])), _values(x, v)
        if x.size == 0 and indices.size:
            raise IndexError("put: cannot replace elements of an empty array")
        indices = by_mode("put", indices, x.size, mode)
        if values.size:
            _assign_flat(x, indices, resize(values, indices.shape))


@function
def put_along_axis(arr: Array, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes `values` to the elements that `take_along_axis` would read. Does not wait."""
    name = "put_along_axis"
    with _writing(name, arr) as x:
        indices = as_arrays(name, x, indices)[1]
        if indices.dtype.kind not in "iu":
            raise IndexError(f"{name}: indices must be integers, not {indices.dtype}")
        if indices.ndim != (1 if axis is None else x.ndim):
            needed = "a single dimension" if axis is None else f"as many axes as shape {x.shape}"
            raise ValueError(f"{name}: the indices need {needed}, not shape {indices.shape}")
        if axis is None:
            _assign_flat(x, indices, values)
            return
        x[indices_along(x, indices, axis_of(name, axis, x.ndim))] = values


def _mask_and_values(name: str, x: Array, mask: ArrayLike, given: Any) -> tuple[Array, Array]:
    mask = cast(as_arrays(name, x, mask)[1], _dtypes.bool_)
    if mask.size != x.size:
        raise ValueError(f"{name}: the mask has {mask.size} elements, and the array {x.size}")
    if isinstance(given, Array | np.ndarray) and given.ndim:
        check_casting(name, _dtypes.as_dtype(given.dtype), x.dtype, "safe")
    return _views.reshaped(mask, x.shape), _values(x, given)


@function
def putmask(a: Array, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where `mask` holds, writes that element of `resize(values, a.shape)`. Does not wait."""
    with _writing("putmask", a) as x:
        mask, values = _mask_and_values("putmask", x, mask, values)
        if values.size:
            assign_where(x, mask, resize(values, x.shape))


@function
def place(arr: Array, mask: ArrayLike, vals: ArrayLike) -> None:
    """Writes `vals` in turn, repeated as needed, where `mask` holds. Does not wait.

    >>> x = zeros(4, dtype=int)
    >>> place(x, [True, False, True, True], [1, 2])
    >>> x.tolist()
    [1, 0, 2, 1]
    """
    with _writing("place", arr) as x:
        mask, values = _mask_and_values("place", x, mask, vals)
        if values.size:
            turns = (cumulative_sum(flat(mask)) - 1) % values.size
            assign_where(x, mask, _views.reshaped(take(values, turns), x.shape))
        elif mask.any():
            raise ValueError("place: cannot insert from an empty array")


@function
def fill_diagonal(a: Array, val: ArrayLike, wrap: bool = False) -> None:
    """Writes `val`, repeated as needed, along the main diagonal. Does not wait.

    With `wrap`, the diagonal of a tall matrix starts again after skipping a row.
    """
    with _writing("fill_diagonal", a) as x:
        if x.ndim != 2:
            check_equal_extents("fill_diagonal", x)
        values = _values(x, val)
        if wrap and x.shape[0] > x.shape[1]:
            put(x, arange(0, x.size, x.shape[1] + 1, device=x.device), values)
        elif values.size:
            diagonal = _native.view(x, (min(x.shape),), (sum(x._strides),))
            diagonal[...] = resize(values, diagonal.shape)
