"""Differences and integrals of sampled functions. None waits for the device."""

import math
from typing import Any

import grilly.array as xp
from grilly import _dtypes
from grilly._native import Array
from grilly.array._analysis._shared import inexact, vector
from grilly.array._arguments import ArrayLike, Axes, axes_of, axis_of
from grilly.array._conversion import as_array, as_arrays, cast, is_number
from grilly.array._operands import along
from grilly.array._rounding import rounding_once
from grilly.array._searching import as_compared

__all__ = ["ediff1d", "gradient", "trapezoid", "unwrap"]


def ediff1d(
    ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None
) -> Array:
    """The differences between neighbours of `ary` flattened, between the given ends."""
    x = xp.ravel(ary)

    def end(what: str, given: ArrayLike | None) -> list[Array]:
        if given is None:
            return []
        values = xp.ravel(as_arrays("ediff1d", x, given)[1])
        if not xp.can_cast(values.dtype, x.dtype, "same_kind"):
            raise TypeError(f"ediff1d: {what} of {values.dtype} does not fit {x.dtype}")
        return [cast(values, x.dtype)]

    return xp.concat([*end("to_begin", to_begin), x[1:] - x[:-1], *end("to_end", to_end)])


def _gaps(coordinates: Array) -> Array:
    """Integers are subtracted exactly and rounded afterwards, since timestamps exceed 2**53."""
    if coordinates.dtype.kind not in "iu":
        return xp.diff(inexact(coordinates))
    rise = xp.diff(cast(coordinates, _dtypes.uint64))
    return xp.where(coordinates[1:] < coordinates[:-1], -inexact(-rise), inexact(rise))


def _slopes(f: Array, spacing: Any, edge_order: int) -> Array:
    """Along the last axis, from a step or from the coordinates."""
    if f.shape[-1] <= edge_order:
        raise ValueError(
            f"gradient: an axis of {f.shape[-1]} is too short for edges of order {edge_order}"
        )
    result = xp.empty_like(f)
    if xp.ndim(spacing) == 0:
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
        rise = xp.where(xp.all(gaps == gaps[0]), f[..., 2:] - f[..., :-2], uneven)
        result[..., 1:-1] = rise / (before + after)
    for end, inward, (near, far) in ((0, 1, steps[:2]), (-1, -1, steps[2:])):
        slope = (f[..., end + inward] - f[..., end]) / near
        if edge_order == 2:
            # That of the parabola through the last three points.
            further = (f[..., end + 2 * inward] - f[..., end + inward]) / far
            slope = slope + (slope - further) * (near / (near + far))
        result[..., end] = inward * slope
    return result


@rounding_once
def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """Central differences along each axis, one-sided at the ends; a tuple if there are several.

    `varargs` is one step for all axes, or a step or the coordinates for each.

    >>> gradient(asarray([1, 2, 4, 7])).tolist()
    [1.0, 1.5, 2.5, 3.0]
    """
    values = inexact(as_array(f))
    axes = axes_of("gradient", axis, values.ndim)
    spacings = list(varargs or [1.0])
    if len(spacings) == 1 and xp.ndim(spacings[0]) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order must be 1 or 2, not {edge_order}")
    results = [
        xp.moveaxis(_slopes(xp.moveaxis(values, place, -1), spacing, edge_order), -1, place)
        for place, spacing in zip(axes, spacings, strict=True)
    ]
    return results[0] if len(results) == 1 else tuple(results)


@rounding_once
def trapezoid(
    y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1
) -> Array:
    """The integral along `axis` by the trapezoidal rule, over coordinates `x` or steps `dx`."""
    values = as_array(y)
    place = axis_of("trapezoid", axis, values.ndim)
    if x is not None:
        coordinates = as_arrays("trapezoid", values, x)[1]
        if coordinates.ndim == 1:
            dx = xp.reshape(xp.diff(coordinates), [-1] + [1] * (values.ndim - 1 - place))
        else:
            dx = xp.diff(coordinates, axis=axis)
    sides = values[along(place, slice(1, None))] + values[along(place, slice(-1))]
    return xp.sum(sides * dx / 2.0, axis)


def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = math.tau
) -> Array:
    """`p` with whole periods added, so that no jump exceeds `discont` or half a period."""
    phases, cycle = as_compared("unwrap", p, period, rounds=True)
    place = axis_of("unwrap", axis, phases.ndim)
    jumps = xp.diff(phases, axis=place)
    is_whole = _dtypes.kind_of(xp.result_type(jumps, cycle)) in "iu"
    if is_whole and xp.result_type(jumps, cycle).kind == "u":
        raise OverflowError(f"unwrap: {phases.dtype} cannot hold a step down; use a signed dtype")
    half = cycle // 2 if is_whole else cycle / 2
    reduced = (jumps + half) % cycle - half
    if not is_whole or period % 2 == 0:
        reduced = xp.where((reduced == -half) & (jumps > 0), half, reduced)
    limit = period / 2 if discont is None else float(discont) if is_number(discont) else discont
    correction = xp.where(abs(jumps) < limit, 0, reduced - jumps)
    result = phases.astype(correction.dtype)
    result[along(place, slice(1, None))] += xp.cumsum(correction, place)
    return result
