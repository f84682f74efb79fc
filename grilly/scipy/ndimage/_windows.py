"""The arguments that the filters share: dtypes, boundary modes, and windows with their origins."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.filters.edges import MODES, Edges, in_dtype
from grilly._ops.filters.lines import Line
from grilly._runtime import _dtypes, _recording, _views
from grilly._runtime._dtypes import DType, kind_of
from grilly.scipy.ndimage._arguments import for_each_axis, on_host
from grilly.scipy.ndimage._output import deliver, output_dtype

_MODES = {mode: mode for mode in MODES}
_MODES |= {"grid-mirror": "reflect", "grid-wrap": "wrap", "grid-constant": "constant"}


def check_real(x: Array) -> None:
    if x.dtype.kind == "c":
        raise TypeError(f"Complex type not supported: the input is {x.dtype}")


def filtered_dtype(output: Any, x: Array, is_complex: bool = False) -> DType:
    """`output_dtype`, for the dtypes that SciPy's filters take."""
    dtype = output_dtype(output, x, is_complex=is_complex)
    for each in (x.dtype, dtype):
        if (kind_of(each) == "f" and each.itemsize == 2) or (each.kind == "c" and not is_complex):
            raise RuntimeError(f"array type {each} not supported by this filter")
    return dtype


def as_numbers(dtype: DType) -> DType:
    """SciPy filters booleans as bytes."""
    return _dtypes.uint8 if dtype == _dtypes.bool_ else dtype


def in_passes(x: Array, passes: Iterable[Callable[[Array, DType], Array]], dtype: DType) -> Array:
    """A new array. Each pass gets the result of the one before, which is rounded to `dtype`."""
    result = x
    for apply in passes:
        result = apply(in_dtype(result, as_numbers(result.dtype)), as_numbers(dtype))
    return _native.convert(x, dtype) if result is x else in_dtype(result, dtype)


def by_parts(
    apply: Callable[[Array, Any, DType], Array], x: Array, cval: Any, dtype: DType
) -> Array:
    """`apply(x, cval, dtype)`, for the real and the imaginary parts apart if `x` has both."""
    if x.dtype.kind != "c":
        return apply(x, cval, dtype)
    cval, real = complex(on_host(cval)), _dtypes.real_dtype(dtype)
    return from_parts(apply(x.real, cval.real, real), apply(x.imag, cval.imag, real))


def from_parts(real: Array, imaginary: Array) -> Array:
    result = _views.allocate(real, real.shape, _dtypes.complex_dtype(real.dtype))
    result.real, result.imag = real, imaginary
    return result


def filtered(x: Array, passes: Iterable[Callable[[Array, DType], Array]], output: Any) -> Array:
    """`in_passes`, for a real input and the argument `output`."""
    return deliver(in_passes(x, passes, filtered_dtype(output, x)), output)


def _boundary(mode: Any, cval: Any) -> tuple[str, float]:
    if not isinstance(mode, str) and isinstance(mode, Iterable):
        raise RuntimeError("A sequence of modes is not supported by a filter that is not separable")
    if mode not in _MODES:
        raise RuntimeError(f"boundary mode not supported: {mode!r} is not among {list(_MODES)}")
    fill = float(on_host(cval))
    return _MODES[mode], fill if _MODES[mode] == "constant" else 0.0


def _before(size: int, origin: Any) -> int:
    before = size // 2 + operator.index(origin)
    if not 0 <= before < size:
        raise ValueError(
            f"invalid origin {origin}: for a window of {size} it must be from {-(size // 2)}"
            f" to {(size - 1) // 2}"
        )
    return before


def line_along(axis: int, size: Any, mode: Any, cval: Any, origin: Any) -> Line:
    if size < 1:
        raise RuntimeError(f"incorrect filter size: {size} is less than 1")
    size = operator.index(size)
    return Line(axis, size, _before(size, origin), *_boundary(mode, cval))


def lines_along(axes: Sequence[int], size: Any, mode: Any, cval: Any, origin: Any) -> list[Line]:
    """Those of a box, whose other arguments may be given for each axis."""
    each = zip(axes, *[for_each_axis(it, len(axes)) for it in (size, origin, mode)], strict=True)
    return [line_along(axis, int(n), how, cval, shift) for axis, n, shift, how in each if n > 1]


def mirrored_origins(origins: Sequence[Any], window: Sequence[int]) -> list[int]:
    """Those that keep the same element in the middle once the window is turned round."""
    return [-origin - 1 + size % 2 for origin, size in zip(origins, window, strict=False)]


def mirrored(window: Any) -> Any:
    return window[(*(slice(None, None, -1),) * window.ndim, ...)]


def spread_window(
    name: str, shape: Sequence[int], axes: Sequence[int], ndim: int
) -> tuple[int, ...]:
    """The shape of a window over `axes`, with ones for the other axes."""
    if len(shape) != len(axes) or 0 in shape:
        raise RuntimeError(
            f"{name}.ndim ({sum(map(bool, shape))}) must match len(axes) ({len(axes)}),"
            f" but the shape is {tuple(shape)}"
        )
    sizes = iter(shape)
    return tuple([next(sizes) if axis in axes else 1 for axis in range(ndim)])


def spread(value: Any, axes: Sequence[int], ndim: int) -> list[Any]:
    """A value for each of `axes`, and zero for the others. As in SciPy, all axes are in order."""
    values = for_each_axis(value, len(axes))
    if len(axes) == ndim:
        return values
    return [values[axes.index(axis)] if axis in axes else 0 for axis in range(ndim)]


def edges_for(window: Sequence[int], origins: Sequence[Any], mode: Any, cval: Any) -> Edges:
    befores = [_before(size, origin) for size, origin in zip(window, origins, strict=True)]
    margins = [(before, size - 1 - before) for before, size in zip(befores, window, strict=True)]
    return Edges(tuple(margins), *_boundary(mode, cval))


def as_given(window: Any) -> Any:
    """Our array, which is not read, or else NumPy's."""
    return window if type(window) is Array else np.asarray(window)


def known_if_possible(window: Any) -> Any:
    """NumPy's array, but ours while `jit` records, since it cannot be read then."""
    return as_given(window) if _recording.is_recording() else np.asarray(on_host(window))
