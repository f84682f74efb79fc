"""Updating through index arrays.

A device tallies sums where it can. Otherwise it sorts the picks by element, and folds each run.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.loops import Loop
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS, ROWS
from grilly._ops.indexing.gather import gather
from grilly._ops.indexing.keys import joint_shape, numpy_key, selected_shape
from grilly._ops.indexing.offsets import locate
from grilly._ops.indexing.picks import picks_of
from grilly._ops.indexing.runs import Runs, as_tree, fold, key_dtype, loop_for, with_axes_first
from grilly._ops.indexing.tally import is_worth_tallying, tally
from grilly._ops.primitive import Outline, primitive
from grilly._ops.sorting.sort import argsort
from grilly._runtime import _dtypes, _views


def _rule(
    operation: str, target: Array, indices: tuple[Array, ...], axis: int, values: Array | None
) -> Outline:
    """Applies an elementwise operation in place, once for each element that `gather` would read.

    The selection is not empty. `values` has its shape and holds the right operands, if there are
    any. It shares no memory with `target`.
    """
    return Outline(None, math.prod(selected_shape(target, indices, axis)), [target])


def _in_rounds(amended: Any, target: NDArray[Any], key: Any, *values: NDArray[Any]) -> None:
    """`ufunc.at` for a row that amends NumPy's results. Each round picks an element once."""
    grids: tuple[NDArray[Any], ...] = np.indices(target.shape, sparse=True)
    places = [np.broadcast_to(grid, target.shape)[key].ravel() for grid in grids]
    flat = np.ravel_multi_index(places, target.shape)
    order = np.argsort(flat, kind="stable")
    rounds = np.arange(flat.size) - np.searchsorted(flat[order], flat[order])
    dtypes = amended.amends.resolve_dtypes((target.dtype, *[it.dtype for it in values], None))
    rights = [it.astype(dtypes[1]).ravel() for it in values]
    by_round = order[np.argsort(rounds, kind="stable")]
    for picks in np.split(by_round, np.bincount(rounds).cumsum()[:-1]):
        at = tuple([place[picks] for place in places])
        target[at] = amended(target[at].astype(dtypes[0]), *[it[picks] for it in rights])


# Only the call that this belongs to knows whether its errors are the user's.
@np.errstate(all="call", under="ignore", call=_native.note_errors)
def _on_host(
    operation: str,
    target: NDArray[Any],
    indices: tuple[NDArray[Any], ...],
    axis: int,
    values: NDArray[Any] | None,
) -> None:
    host: Any = ROWS[operation].numpy
    key = numpy_key([np.array(index, order="C") for index in indices], axis)
    given = () if values is None else (values,)
    # No operation on two integers is amended.
    are_integers = values is not None and {target.dtype.kind, values.dtype.kind} <= set("biu")
    if hasattr(host, "amends") and target.ndim and not are_integers:
        _in_rounds(host, target, key, *given)
    else:
        (host if isinstance(host, np.ufunc) else getattr(np, operation)).at(target, key, *given)


def _runs(rows: Array, slots: int) -> Runs:
    inside = OPERATIONS["where"](rows < 0, slots, rows)
    keys = _views.reshaped(_native.convert(inside, key_dtype(slots)), (rows.size,))
    order = argsort(keys, 0, False, True)
    return Runs(gather(keys, (order,), 0), order)


def _update(
    operation: str,
    loop: Loop,
    matrix: Array,
    indices: tuple[Array, ...],
    extents: tuple[int, ...],
    values: Array,
) -> None:
    """The rows of `matrix` stand for axes of these `extents`."""
    strides = _views.contiguous_strides(extents)
    joining, tree, terms = as_tree(operation, loop, matrix, values)
    if joining == "add" and tree is not None and is_worth_tallying(matrix, terms, tree.output):
        tally(matrix, picks_of(matrix, indices, extents, strides), terms, tree.output)
    else:
        fold(operation, loop, matrix, _runs(locate(indices, extents, strides), len(matrix)), values)


def _on_device(
    operation: str, target: Array, indices: tuple[Array, ...], axis: int, values: Array | None
) -> None:
    loop = loop_for(operation, target.dtype, *(() if values is None else (values.dtype,)))
    if values is None:
        shape = selected_shape(target, indices, axis)
        values = _native.full(target.device._context, shape, _dtypes.bool_, False)
    view = with_axes_first(target, range(axis, axis + len(indices)))
    extents = view.shape[: len(indices)]
    values = with_axes_first(values, range(axis, axis + len(joint_shape(indices))))
    shape = math.prod(extents), math.prod(view.shape[len(indices) :])
    if (matrix := _views.reshaped_view(view, shape)) is not None:
        _update(operation, loop, matrix, indices, extents, values)
        return
    # Elements that are only read are written back too.
    with _native.Exclusive():
        _update(operation, loop, matrix := _views.reshaped(view, shape), indices, extents, values)
        view[...] = _views.reshaped(matrix, view.shape)


scatter_with = primitive("scatter_with", _rule, host=_on_host, device=_on_device)
