"""Differences and integrals of sampled functions. None waits for the device."""

import math
import operator
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType
from grilly._runtime._warnings import warn_as_numpy
from grilly.array._common._arguments import ArrayLike, Axes, axes_of, axis_of
from grilly.array._common._conversion import as_arrays, cast, is_number
from grilly.array._common._function import Operand, function
from grilly.array._common._inexact import inexact
from grilly.array._common._operands import along, vector
from grilly.array._common._rounding import rounding_once
from grilly.array._creation._filled import empty_like
from grilly.array._logic._queries import ndim
from grilly.array._manipulation._joining import concat
from grilly.array._manipulation._shapes import moveaxis, ravel, reshape
from grilly.array._math._cumulative import cumsum
from grilly.array._sorting._searching import as_compared, where
from grilly.array._types._data_types import can_cast, result_type


@function
def diff(
    a: Operand,
    n: int = 1,
    axis: int = -1,
    prepend: Operand | None = None,
    append: Operand | None = None,
) -> Array:
    """The `n`-th differences along `axis`, after joining `prepend` and `append` to the ends.

    >>> diff(asarray([1, 4, 9])).tolist()
    [3, 5]
    """
    if (n := operator.index(n)) < 0:
        raise ValueError(f"diff: the order, {n}, is negative")
    if n == 0:
        return a
    x, axis = a, axis_of("diff", axis, a.ndim)
    if prepend is not None or append is not None:
        edge_shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        parts = [part for part in (prepend, x, append) if part is not None]
        x = concat([it if it.ndim else _views.broadcast(it, edge_shape) for it in parts], axis)
    for _ in range(min(n, max(x.shape[axis], 1))):
        later, earlier = x[along(axis, slice(1, None))], x[along(axis, slice(-1))]
        x = later != earlier if x.dtype == _dtypes.bool_ else later - earlier
    return x


@function
def ediff1d(
    ary: Operand, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None
) -> Array:
    """The differences between neighbours of `ary` flattened, between the given ends."""
    x = ravel(ary)

    def end(what: str, given: ArrayLike | None) -> list[Array]:
        if given is None:
            return []
        values = ravel(as_arrays("ediff1d", x, given)[1])
        if not can_cast(values.dtype, x.dtype, "same_kind"):
            raise TypeError(f"ediff1d: {what} of {values.dtype} does not fit {x.dtype}")
        return [cast(values, x.dtype)]

    return concat([*end("to_begin", to_begin), x[1:] - x[:-1], *end("to_end", to_end)])


def _gaps(coordinates: Array) -> Array:
    """Integers are subtracted exactly and rounded afterwards, since timestamps exceed 2**53."""
    if coordinates.dtype.kind not in "iu":
        return diff(inexact(coordinates))
    rise = diff(cast(coordinates, _dtypes.uint64))
    return where(coordinates[1:] < coordinates[:-1], -inexact(-rise), inexact(rise))


def _slopes(f: Array, spacing: Any, edge_order: int) -> Array:
    """Along the last axis, from a step or from the coordinates."""
    if f.shape[-1] <= edge_order:
        raise ValueError(
            f"gradient: an axis of {f.shape[-1]} is too short for edges of order {edge_order}"
        )
    result = empty_like(f)
    if ndim(spacing) == 0:
        steps = [spacing] * 4
        result[..., 1:-1] = (f[..., 2:] - f[..., :-2]) / (2.0 * spacing)
    else:
        coordinates = vector("gradient", "the coordinates", as_arrays("gradient", f, spacing)[1])
        if len(coordinates) != f.shape[-1]:
            raise ValueError(
                f"gradient: {len(coordinates)} coordinates for an axis of {f.shape[-1]}"
            )
        gaps = _gaps(coordinates)
        steps = [gaps[place % len(gaps)] for place in (0, 1, -1, -2)]
        before, after = gaps[:-1], gaps[1:]
        behind, ahead = f[..., 1:-1] - f[..., :-2], f[..., 2:] - f[..., 1:-1]
        uneven = behind * (after / before) + ahead * (before / after)
        # Over even steps the middle point drops out, even if it is NaN.
        rise = where((gaps == gaps[0]).all(), f[..., 2:] - f[..., :-2], uneven)
        result[..., 1:-1] = rise / (before + after)
    for end, inward, (near, far) in ((0, 1, steps[:2]), (-1, -1, steps[2:])):
        slope = (f[..., end + inward] - f[..., end]) / near
        if edge_order == 2:
            # That of the parabola through the last three points.
            further = (f[..., end + 2 * inward] - f[..., end + inward]) / far
            slope = slope + (slope - further) * (near / (near + far))
        result[..., end] = inward * slope
    return result


@function
@rounding_once
def gradient(f: Operand, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """Central differences along each axis, one-sided at the ends; a tuple if there are several.

    `varargs` is one step for all axes, or a step or the coordinates for each.

    >>> gradient(asarray([1, 2, 4, 7])).tolist()
    [1.0, 1.5, 2.5, 3.0]
    """
    values = inexact(f)
    axes = axes_of("gradient", axis, values.ndim)
    spacings = list(varargs or [1.0])
    if len(spacings) == 1 and ndim(spacings[0]) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order must be 1 or 2, not {edge_order}")
    results = [
        moveaxis(_slopes(moveaxis(values, place, -1), spacing, edge_order), -1, place)
        for place, spacing in zip(axes, spacings, strict=True)
    ]
    return results[0] if len(results) == 1 else tuple(results)


@function
@rounding_once
def trapezoid(y: Operand, x: Operand | None = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    """The integral along `axis` by the trapezoidal rule, over coordinates `x` or steps `dx`."""
    place = axis_of("trapezoid", axis, y.ndim)
    if x is not None and x.ndim == 1:
        dx = reshape(diff(x), [-1] + [1] * (y.ndim - 1 - place))
    elif x is not None:
        dx = diff(x, axis=axis)
    sides = y[along(place, slice(1, None))] + y[along(place, slice(-1))]
    return (sides * dx / 2.0).sum(axis)


def _refuse_to_unwrap(dtype: DType) -> None:
    """Raises NumPy's error, whose type depends on the release."""
    try:
        np.unwrap(np.zeros(2, dtype), period=2)
    except (TypeError, OverflowError) as error:
        error.add_note(f"unwrap: {dtype} cannot hold a step down; use a signed, real dtype")
        raise


@function
def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = math.tau
) -> Array:
    """`p` with whole periods added, so that no jump exceeds `discont` or half a period."""
    phases, cycle = as_compared("unwrap", p, period, rounds=True)
    place = axis_of("unwrap", axis, phases.ndim)
    jumps = diff(phases, axis=place)
    is_whole = _dtypes.kind_of(result_type(jumps, cycle)) in "iu"
    if (dtype := result_type(jumps, cycle)).kind in "uc":
        _refuse_to_unwrap(dtype)
    if is_whole and is_number(period) and period == 0:
        warn_as_numpy("divide by zero encountered in remainder")
    half = cycle // 2 if is_whole else cycle / 2
    reduced = (jumps + half) % cycle - half
    if not is_whole or period % 2 == 0:
        reduced = where((reduced == -half) & (jumps > 0), half, reduced)
    limit = period / 2 if discont is None else float(discont) if is_number(discont) else discont
    correction = where(abs(jumps) < limit, 0, reduced - jumps)
    result = phases.astype(correction.dtype)
    result[along(place, slice(1, None))] += cumsum(correction, place)
    return result
