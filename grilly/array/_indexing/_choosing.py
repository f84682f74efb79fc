"""Arrays whose elements come from one of several alternatives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, broadcast_shape
from grilly.array._common._conversion import as_array, as_arrays, cast
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import promoted, with_ndim
from grilly.array._common._out import deliver
from grilly.array._creation._filled import full, zeros_like
from grilly.array._indexing._bounds import by_mode, outside
from grilly.array._indexing._flat_indices import as_indices
from grilly.array._indexing._taking import take_along_axis
from grilly.array._manipulation._joining import stack
from grilly.array._manipulation._shapes import moveaxis
from grilly.array._sorting._searching import where


def _first_true(name: str, conditions: Sequence[Array], choices: Sequence[Array]) -> Array:
    """The last of the choices has no condition."""
    shape = broadcast_shape(name, *(x.shape for x in (*conditions, *choices)))
    result = choices[-1] if conditions else full(shape, choices[-1])
    for condition, choice in zip(conditions[::-1], choices[-2::-1], strict=True):
        result = where(condition, choice, result)
    return result


@function
def choose(a: ArrayLike, choices: Any, out: Array | None = None, mode: str = "raise") -> Array:
    """Each element from the choice that `a` names there. Everything broadcasts.

    `mode` is "wrap", "clip" or "raise", which waits for the device.

    >>> choose(asarray([1, 0]), [[1, 2], [10, 20]]).tolist()
    [10, 2]
    """
    if (count := len(choices)) == 0:
        raise ValueError("choose: needs at least one choice")
    is_table = isinstance(choices, Array | np.ndarray)
    given = [choices] if is_table else choices
    index = as_indices("choose", as_arrays("choose", a, *given)[0])
    alternatives = promoted("choose", given, index)
    index = by_mode("choose", index, count, mode)
    if mode == "raise" and outside(index, count).any():
        raise ValueError(f"choose: invalid entry in the indices of {count} choices")
    if is_table:
        table = moveaxis(alternatives[0], 0, -1)
        ndim = len(broadcast_shape("choose", index.shape, table.shape[:-1])) + 1
        result = take_along_axis(with_ndim(table, ndim), with_ndim(index[..., None], ndim), -1)
        result = result[..., 0]
    elif count == 1:
        result = _first_true("choose", [index == 0], alternatives * 2)
    else:
        result = _first_true("choose", [index == at for at in range(count - 1)], alternatives)
    return deliver("choose", _native.as_scalar(result), out, "unsafe")


@function
def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0
) -> Array:
    """Each element from the first choice whose condition holds, else `default`. It fuses.

    >>> x = arange(4)
    >>> select([x < 1, x < 3], [-1, x], 9).tolist()
    [-1, 1, 2, 9]
    """
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError(
            f"select: needs a choice for each of one or more conditions, not {len(choicelist)}"
            f" for {len(condlist)}"
        )
    conditions = as_arrays("select", *condlist, *choicelist)[: len(condlist)]
    for at, condition in enumerate(conditions):
        if condition.dtype != _dtypes.bool_:
            raise TypeError(f"select: condition {at} must be boolean, not {condition.dtype}")
    return _first_true(
        "select", conditions, promoted("select", [*choicelist, default], conditions[0])
    )


@function
def piecewise(x: Operand, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """An array like `x` with, where each condition holds, its constant or function of `x`.

    Later conditions win. One more entry of `funclist` serves where none holds; else that is zero.
    A function gets only its own elements, which waits for the device.
    """
    is_single = not isinstance(condlist, list | tuple) and np.ndim(condlist) == 0
    if is_single or (x.ndim and as_array(condlist[0]).ndim == 0):
        condlist = [condlist]
    conditions = [cast(c, _dtypes.bool_) for c in as_arrays("piecewise", x, *condlist)[1:]]
    if len(funclist) == len(conditions) + 1:
        conditions.append(~stack(conditions).any(0))
    if len(funclist) != len(conditions):
        raise ValueError(
            f"piecewise: {len(conditions)} conditions need as many functions or one more,"
            f" not {len(funclist)}"
        )
    result = zeros_like(x)
    for condition, piece in zip(conditions, funclist, strict=True):
        if not callable(piece):
            result[condition] = piece
        elif (own := x[condition]).size:
            result[condition] = piece(own, *args, **kw)
    return result
