"""`lfilter` and `sosfilt`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly._ops.recurrence.chunks import MOST_STATES
from grilly._ops.recurrence.recur import HIGHEST_ORDER, recur
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import axis_of
from grilly.array._common._conversion import cast
from grilly.scipy._function import LeftToSciPy, function
from grilly.scipy.signal._arguments import (
    along,
    in_three_axes,
    operands,
    read,
    table,
    with_extent,
)
from grilly.scipy.signal._direct import convolve_rows

# More sections run in several passes, since the work of a scan grows with their square.
_SECTIONS_IN_PASS = 8


def _filter_dtype(name: str, *arrays: Any) -> DType:
    dtypes = [_dtypes.as_dtype(x.dtype) for x in arrays if x is not None]
    dtype = _dtypes.defaulted(_dtypes.promote(dtypes), dtypes)
    if dtype.char not in "fdFD":
        raise NotImplementedError(
            f"{name}: input type '{dtype}' not supported; give the data or the filter as floats"
        )
    return dtype


def _parts(x: Array) -> Array:
    """A view of a complex array with one more axis, for the real and imaginary parts."""
    strides = [2 * stride for stride in x._strides]
    return _native.view(x, (*x.shape, 2), (*strides, 1), dtype=_dtypes.real_dtype(x.dtype))


def _joined(parts: Array) -> Array:
    shape, dtype = parts.shape[:-1], _dtypes.complex_dtype(parts.dtype)
    strides = _views.contiguous_strides(shape)
    return _native.view(_views.contiguous(parts), shape, strides, dtype=dtype)


def _run(
    rows: NDArray[Any], x: Array, axis: int, state: Array | None, is_biquads: bool
) -> tuple[Array, Any]:
    """A state has the shape of `x`, with its elements along `axis`."""
    if x.size == 0:
        return x.copy(), None if state is None else state.copy()
    if x.dtype.kind == "c" and not rows.imag.any():
        y, final = _run(
            rows.real, _parts(x), axis, state if state is None else _parts(state), is_biquads
        )
        return _joined(y), final if final is None else _joined(final)
    initial = None if state is None else in_three_axes(state, axis).mT
    y, final = recur(in_three_axes(x, axis), initial, tuple(map(tuple, rows.tolist())), is_biquads)
    if state is not None and final is not None:
        final = _views.reshaped(final.mT, state.shape)
    return _views.reshaped(y, x.shape), final


def _convolved(b: NDArray[Any], x: Array, axis: int, state: Array | None) -> tuple[Array, Any]:
    """`_run` for a filter without feedback."""
    samples = x.shape[axis]
    full = convolve_rows(x, table(b, x), axis)
    if state is None:
        return along(full, axis, samples), None
    head = along(full, axis, b.size - 1)
    head += state
    return along(full, axis, samples), along(full, axis, samples, None).copy()


def _padded(polynomial: NDArray[Any], size: int) -> NDArray[Any]:
    return np.concatenate([polynomial, np.zeros(size - polynomial.size, polynomial.dtype)])


def _in_two_stages(
    b: NDArray[Any], a: NDArray[Any], x: Array, axis: int, state: Array | None
) -> tuple[Array, Any]:
    """A long numerator is a convolution, which feeds the denominator. Their states add up."""
    fed, final = _convolved(b, x, axis, state)
    rest = None if state is None else xp.zeros_like(along(state, axis, a.size - 1))
    y, rest = _run(np.concatenate([_padded(a[:1], a.size), a])[None], fed, axis, rest, False)
    if state is not None:
        along(final, axis, a.size - 1)[...] += rest
    return y, final


def _polynomial(name: str, given: Any) -> NDArray[Any]:
    values = np.atleast_1d(read(given))
    if values.ndim != 1 or values.size == 0:
        raise ValueError(
            f"Parameter {name} is not a non-empty 1d array, since its shape is {values.shape}"
        )
    return values


def _initial_state(zi: Array, shape: tuple[int, ...], axis: int, dtype: DType) -> Array:
    if zi.ndim != len(shape):
        raise ValueError(
            f"Dimensions of parameters x and zi must match, but they are {len(shape)} and {zi.ndim}"
        )
    pairs = zip(zi.shape, shape, strict=True)
    if zi.shape[axis] != shape[axis] or any(own not in (1, wanted) for own, wanted in pairs):
        raise ValueError(f"Unexpected shape for parameter zi: expected {shape}, found {zi.shape}.")
    return _views.broadcast(cast(zi, dtype), shape)


def _signal_and_state(name: str, x: Any, zi: Any) -> tuple[Array, Array | None]:
    signal, *state = operands(name, x, *([] if zi is None else [zi]))
    if signal.ndim == 0:
        raise ValueError(f"{name}: x must be at least 1-D")
    return signal, state[0] if state else None


@function
def lfilter(b: Any, a: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    """Filters `x` along an axis by the ratio of the polynomials `b` and `a`.

    With an initial state `zi`, the final state comes back too. The host reads `b` and `a`, and
    nothing else waits.

    >>> lfilter([1.0], [1.0, -0.5], xp.asarray([4.0, 0.0, 1.0])).tolist()
    [4.0, 2.0, 2.0]
    """
    b, a = _polynomial("b", b), _polynomial("a", a)
    x, state = _signal_and_state("lfilter", x, zi)
    dtype, size = _filter_dtype("lfilter", b, a, x, state), max(b.size, a.size)
    axis = axis_of("lfilter", axis, x.ndim)
    if state is not None:
        state = _initial_state(state, with_extent(x.shape, axis, size - 1), axis, dtype)
    if a[0] == 0 and a.size > 1:
        raise ValueError("lfilter: the coefficient a[0] must not be zero")
    if x.size == 0 and a.size == 1:
        raise ValueError(f"lfilter: an FIR filter's x cannot be empty, but has shape {x.shape}")
    if a.size > HIGHEST_ORDER:
        raise LeftToSciPy(f"with over {HIGHEST_ORDER} coefficients in a")
    x, b, a = cast(x, dtype), b.astype(dtype), a.astype(dtype)
    b, a = b / a[0], a / a[0]
    highest_held = MOST_STATES // (2 if b.imag.any() or a.imag.any() else 1)
    if a.size == 1:
        y, final = _convolved(b, x, axis, state)
    elif b.size > max(a.size, highest_held + 1) and x.size:
        y, final = _in_two_stages(b, a, x, axis, state)
    else:
        rows = np.concatenate([_padded(b, size), _padded(a, size)])[None]
        y, final = _run(rows, x, axis, state, False)
    return y if zi is None else (y, final)


def checked_sections(sos: Any) -> NDArray[Any]:
    sections = np.atleast_2d(read(sos))
    if sections.ndim != 2:
        raise ValueError(f"sos array must be 2D, not of shape {sections.shape}")
    if sections.shape[1] != 6 or sections.size == 0:
        raise ValueError(f"sos array must be shape (n_sections, 6), not {sections.shape}")
    if not (sections[:, 3] == 1).all():
        raise ValueError("sos[:, 3] should be all ones")
    return sections


@function
def sosfilt(sos: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    """Filters `x` along an axis by a cascade of second-order sections.

    With an initial state `zi`, the final state comes back too. The host reads `sos`, and nothing
    else waits.
    """
    x, state = _signal_and_state("sosfilt", x, zi)
    sections = checked_sections(sos)
    dtype, axis = _filter_dtype("sosfilt", sections, x, state), axis_of("sosfilt", axis, x.ndim)
    shape = (len(sections), *with_extent(x.shape, axis, 2))
    if state is not None and state.shape != shape:
        raise ValueError(
            f"Invalid zi shape. For {len(sections)} sections and x of shape {x.shape}, filtered"
            f" along axis {axis}, it must be {shape} and not {state.shape}"
        )
    y, sections, finals = cast(x, dtype), sections.astype(dtype), []
    for first in range(0, len(sections), _SECTIONS_IN_PASS):
        rows = sections[first : first + _SECTIONS_IN_PASS]
        if state is None:
            y, _ = _run(rows, y, axis, None, True)
            continue
        own = xp.moveaxis(cast(state[first : first + len(rows)], dtype), 0, axis)
        merged = _views.reshaped(own, with_extent(x.shape, axis, 2 * len(rows)))
        y, final = _run(rows, y, axis, merged, True)
        finals.append(xp.moveaxis(_views.reshaped(final, own.shape), axis, 0))
    return y if state is None else (y, finals[0] if len(finals) == 1 else xp.concat(finals))
