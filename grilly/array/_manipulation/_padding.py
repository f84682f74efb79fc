"""Padding. Margins that are no copies of the array's elements are filled an axis at a time."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.exceptions import ComplexWarning, DTypePromotionError
from numpy.typing import NDArray

from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import default_float
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import axis_of
from grilly.array._common._conversion import asarray, asnumpy, cast, first_array_in
from grilly.array._common._function import Operand, function
from grilly.array._common._order import means_fortran
from grilly.array._creation._filled import empty, full, zeros
from grilly.array._creation._ranges import arange
from grilly.array._manipulation._extending import extended
from grilly.array._manipulation._shapes import moveaxis
from grilly.array._math._elementwise import round
from grilly.array._sorting._searching import where
from grilly.array._statistics._quantiles import median
from grilly.array._ufuncs._catalogue import floor

_EXTENDING = ("edge", "reflect", "symmetric", "wrap")
# Each mode's one option, and its default.
_OPTIONS: dict[str, dict[str, Any]] = {
    "constant": {"constant_values": 0},
    "linear_ramp": {"end_values": 0},
    **{mode: {"stat_length": None} for mode in ("maximum", "mean", "median", "minimum")},
    **{mode: {"reflect_type": "even"} for mode in ("reflect", "symmetric")},
    **{mode: {} for mode in ("edge", "empty", "wrap")},
}


def _pairs(name: str, values: Array | NDArray[Any], ndim: int) -> list[list[Any]]:
    """A value before and a value after, for each axis. Those on a device stay there."""
    shape = max(ndim, 1), 2
    extents = zip(reversed(values.shape), reversed(shape), strict=False)
    if values.ndim > 2 or any(own not in (1, wanted) for own, wanted in extents):
        raise ValueError(f"pad: {name} of shape {values.shape} does not fit {ndim} axes")
    if type(values) is Array:
        spread = _views.broadcast(values, shape)
        return [[spread[axis, 0, ...], spread[axis, 1, ...]] for axis in range(ndim)]
    pairs: list[list[Any]] = np.broadcast_to(values, shape).tolist()
    return pairs[:ndim]


def _widths(given: Any, ndim: int) -> list[list[int]]:
    if isinstance(given, dict):
        by_axis = {axis_of("pad", axis, ndim): width for axis, width in given.items()}
        given = [_pairs("pad_width", asnumpy(by_axis.get(axis, 0)), 1)[0] for axis in range(ndim)]
    widths = _pairs("pad_width", asnumpy(given), ndim)
    for width in itertools.chain(*widths):
        if type(width) is not int:
            raise TypeError(f"pad: pad_width must be integers, not {width!r}")
        if width < 0:
            raise ValueError(f"pad: pad_width cannot be negative, but has {width}")
    return widths


def _statistic(lines: Array, mode: str, length: float | None) -> Array:
    if length is not None:
        lines = lines[max(len(lines) - int(np.rint(length)), 0) :]
    if mode in ("maximum", "minimum"):
        return lines.max(0) if mode == "maximum" else lines.min(0)
    centre = median(lines, 0) if mode == "median" else lines.mean(0)
    return round(centre) if lines.dtype.kind in "iu" else centre


def _ramp(edge: Array, end: Any, width: int) -> Array:
    """From just after `edge` to `end`."""
    is_exact = edge.dtype.kind in "biu"
    dtype = default_float() if is_exact else _dtypes.computing_dtype(edge.dtype)
    steps = cast(arange(width - 1, -1, -1, device=edge.device), dtype)
    end = cast(end, dtype) if type(end) is Array else end
    steps, rise = steps[(..., *(None,) * edge.ndim)], cast(edge, dtype) - end
    if not is_exact:
        values: Array = steps * (rise / width) + end
        return values
    # NumPy changes the order of its roundings if any ramp is level, and the floor shows it.
    values = where((rise == 0).any(), steps / width * rise, steps * (rise / width)) + end
    return values if edge.dtype == _dtypes.bool_ else floor(values)


def _reflect_oddly(lines: Array, filled: int, mode: str) -> None:
    """What is filled is always whole periods, so all of it can be reflected, and it doubles."""
    skipped = int(mode == "reflect")
    while filled < len(lines):
        count = min(filled - skipped, len(lines) - filled)
        part = lines[: filled - skipped][::-1][:count]
        lines[filled : filled + count] = 2 * lines[filled - 1, ...] - part
        filled += count


def _fill_margin(lines: Array, extent: int, mode: str, option: Any) -> None:
    """Fills what follows the first `extent` slices along the first axis."""
    if mode == "constant":
        lines[extent:] = option
    elif mode == "reflect" and extent == 1:
        lines[extent:] = lines[extent - 1, ...]
    elif mode == "linear_ramp":
        lines[extent:] = _ramp(lines[extent - 1, ...], option, len(lines) - extent)
    elif mode in ("reflect", "symmetric"):
        _reflect_oddly(lines, extent, mode)
    else:
        lines[extent:] = _statistic(lines[:extent], mode, option)


def _margin_values(name: str, given: Any, x: Array) -> Array | NDArray[Any]:
    is_ours = first_array_in([given]) is not None
    values = asarray(given, device=x.device) if is_ours else asnumpy(given)
    if name == "end_values" and _dtypes.kind_of(values.dtype) not in "biufcO":
        raise DTypePromotionError(f"pad: {name} must be numbers, not {given!r}")
    if values.dtype.kind == "c" and x.dtype.kind not in "bc":
        warn(f"pad: {x.dtype} discards the imaginary parts of {name}", ComplexWarning)
        return values.real
    return values


def _read_option(mode: Any, given: dict[str, Any], x: Array) -> list[list[Any]]:
    if not isinstance(mode, str) or mode not in _OPTIONS:
        raise ValueError(f"pad: mode {mode!r} is not supported; use one of {', '.join(_OPTIONS)}")
    if unknown := given.keys() - _OPTIONS[mode].keys():
        raise ValueError(f"pad: unsupported keyword arguments for mode {mode!r}: {unknown}")
    if given.get("reflect_type", "even") not in ("even", "odd"):
        raise ValueError(f"pad: reflect_type is 'even' or 'odd', not {given['reflect_type']!r}")
    name, value = next(iter((_OPTIONS[mode] | given).items()), ("", None))
    if name == "constant_values" or (name == "end_values" and x.size):
        return _pairs(name, _margin_values(name, value, x), x.ndim)
    pairs = _pairs(name, asnumpy(value if x.size else None), x.ndim)
    least = int(mode in ("maximum", "minimum"))
    for length in itertools.chain(*pairs) if name == "stat_length" else ():
        if length is not None and np.rint(length) < least:
            raise ValueError(f"pad: a stat_length of {length} yields no value for padding")
    return pairs


@function
def pad(
    array: Operand, pad_width: Any, mode: str | Callable[..., Any] = "constant", **kwargs: Any
) -> Array:
    """A new array with margins before and after each axis. Does not wait.

    `mode` is "constant" (with `constant_values`), "edge", "linear_ramp" (`end_values`), "maximum",
    "mean", "median" or "minimum" (`stat_length`), "reflect" or "symmetric" (`reflect_type`),
    "wrap", "empty", or a function `(line, widths, axis, kwargs)` that fills each line in place.

    >>> pad(asarray([1, 2, 3]), (2, 1), "reflect").tolist()
    [3, 2, 1, 2, 3, 2]
    """
    widths = _widths(pad_width, array.ndim)
    shape = [extent + sum(pair) for extent, pair in zip(array.shape, widths, strict=True)]
    inside = [slice(pair[0], pair[0] + n) for n, pair in zip(array.shape, widths, strict=True)]
    order = "F" if means_fortran("pad", "A", array) else "C"
    if callable(mode):
        result = zeros(shape, array.dtype, order, device=array.device)
        result[(*inside, ...)] = array
        for axis in range(array.ndim):
            lines = moveaxis(result, axis, -1)
            for index in itertools.product(*map(range, lines.shape[:-1])):
                mode(lines[(*index, ...)], tuple(widths[axis]), axis, kwargs)
        return result

    options = _read_option(mode, kwargs, array)
    if mode in _EXTENDING and array.size and kwargs.get("reflect_type") != "odd":
        axes = range(array.ndim)[::-1] if order == "F" else None
        return extended(array, [before for before, _ in widths], shape, mode, axes)
    has_numbers = mode == "constant" and Array not in map(type, itertools.chain(*options))
    if has_numbers and array.dtype.kind == "u":
        # As NumPy's scalars, negative constants wrap around rather than raise.
        options = [[np.int64(value) if value < 0 else value for value in pair] for pair in options]
    # Unlike the numbers, their spellings tell 0.0 from -0.0.
    is_uniform = has_numbers and len(set(map(repr, itertools.chain(*options)))) == 1
    if is_uniform:
        result = full(shape, options[0][0], array.dtype, order, device=array.device)
    else:
        result = empty(shape, array.dtype, order, device=array.device)
    result[(*inside, ...)] = array
    if is_uniform or mode == "empty":
        return result
    for axis, (extent, (before, after)) in enumerate(zip(array.shape, widths, strict=True)):
        if extent == 0 and before + after and mode != "constant":
            raise ValueError(f"pad: cannot extend the empty axis {axis} in mode {mode!r}")
        lines = moveaxis(result[(..., *inside[axis + 1 :])], axis, 0)
        if before and lines.size:
            _fill_margin(lines[: before + extent][::-1], extent, mode, options[axis][0])
        if after and lines.size:
            _fill_margin(lines[before:], extent, mode, options[axis][1])
    return result
