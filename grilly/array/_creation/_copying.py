"""NumPy's other ways to make an array from data, or to copy one."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.masked_write import assign_where
from grilly._runtime import _dtypes
from grilly.array._common import _conversion
from grilly.array._common._arguments import (
    MOST_DIMENSIONS,
    ArrayLike,
    DeviceLike,
    DTypeLike,
    ndim_of,
)
from grilly.array._common._casting import kept_part
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._deprecations import deprecated
from grilly.array._common._foreign import has_foreign
from grilly.array._common._function import function, with_shortcut
from grilly.array._common._masks import mask_for
from grilly.array._common._operands import check_casting, weakly_cast
from grilly.array._common._reduction import reduce
from grilly.array._creation._planning import creating

asarray = function(_conversion.asarray)

_REQUIREMENTS = {
    **dict.fromkeys(("C", "C_CONTIGUOUS", "CONTIGUOUS"), "C"),
    **dict.fromkeys(("F", "F_CONTIGUOUS", "FORTRAN"), "F"),
    **dict.fromkeys(("A", "ALIGNED"), "A"),
    **dict.fromkeys(("W", "WRITEABLE"), "W"),
    **dict.fromkeys(("O", "OWNDATA"), "O"),
    **dict.fromkeys(("E", "ENSUREARRAY"), "E"),
}


@function
def asanyarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    like: Any = None,
) -> Array:
    """`asarray`, except that a masked array or another subclass of NumPy's stays what it is."""
    return _conversion.asarray(a, dtype, order, device=device, copy=copy, like=like)


@with_shortcut(_native.small_stack)
@creating
def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = 0,
    like: Any = None,
    device: DeviceLike | None = None,
) -> Array:
    """`asarray` that copies by default, and puts axes in front until there are `ndmin`.

    >>> array([arange(2), [5, 6]], ndmin=3).tolist()
    [[[0, 1], [5, 6]]]
    """
    if subok and isinstance(object, np.ndarray) and has_foreign([object]):
        options: Any = {"dtype": dtype, "copy": copy, "order": order, "ndmin": ndmin}
        kept: Any = np.array(object, subok=True, **options)
        return kept  # type: ignore[no-any-return]
    x = _conversion.asarray(object, dtype, order, device=device, copy=copy, like=like)
    if ndmin == ndmax == 0:
        return x
    if not 0 <= ndmax <= MOST_DIMENSIONS:
        raise ValueError(f"array: ndmax must be from 0 to {MOST_DIMENSIONS}, not {ndmax}")
    if ndmax and x.ndim > ndmax:
        raise ValueError(f"array: the data has {x.ndim} dimensions, and ndmax is {ndmax}")
    missing = ndim_of("array", ndmin) - x.ndim
    return x[(None,) * missing] if missing > 0 else x


@function
def ascontiguousarray(a: Any, dtype: DTypeLike | None = None, *, like: Any = None) -> Array:
    """`a` with at least one axis, in C order; a copy only if one is needed."""
    return array(a, dtype, copy=None, order="C", ndmin=1, like=like)


@function
def asfortranarray(a: Any, dtype: DTypeLike | None = None, *, like: Any = None) -> Array:
    """`a` with at least one axis, in Fortran order; a copy only if one is needed."""
    return array(a, dtype, copy=None, order="F", ndmin=1, like=like)


@function
def asarray_chkfinite(a: Any, dtype: DTypeLike | None = None, order: str | None = None) -> Array:
    """`asarray`, or ValueError if there is an infinity or a NaN. Waits for the device."""
    x = _conversion.asarray(a, dtype, order)
    if not reduce("all", "logical_and", OPERATIONS["isfinite"](x), None, False, _dtypes.bool_):
        raise ValueError("array must not contain infs or NaNs")
    return x


@function
def require(
    a: Any,
    dtype: DTypeLike | None = None,
    requirements: Iterable[str] | None = None,
    *,
    like: Any = None,
) -> Array:
    """`a`, or a copy if it lacks the dtype or one of the flags, such as "C" or "W"."""
    if isinstance(requirements, str) and requirements.upper() in _REQUIREMENTS:
        requirements = [requirements]
    elif isinstance(requirements, str) and requirements:
        deprecated("2.6", "Passing several requirements as one string is deprecated; list them")
    wanted = {_REQUIREMENTS[flag.upper()] for flag in requirements or ()}
    if {"C", "F"} <= wanted:
        raise ValueError("require: cannot ask for both C and F order")
    order = next(iter(wanted & {"C", "F"}), "A")
    x = _conversion.asarray(a, dtype, order, like=like)
    return x if all(x.flags[flag] for flag in wanted & {"W", "O"}) else x.copy(order)


@with_shortcut(_native.small_copy)
@function
def copy(a: Any, order: str | None = "K", subok: bool = False) -> Array:
    """A copy, by default in the memory order of `a`."""
    return _conversion.asarray(a, order=order, copy=True)


@function
def copyto(dst: Any, src: ArrayLike, casting: Any = "same_kind", where: ArrayLike = True) -> None:
    """Writes `src`, broadcast, into `dst` wherever `where` is true."""
    if isinstance(dst, np.ndarray):
        source, chosen = (_native.read_host(x) if type(x) is Array else x for x in (src, where))
        np.copyto(dst, source, casting, chosen)
        return
    if type(dst) is not Array:
        raise TypeError(f"copyto: the destination must be an array, not {type(dst).__name__}")
    if type(src) in (bool, int, float, complex):
        # NumPy has no rule for a Python number and bfloat16.
        dtype = _dtypes.promote([dst.dtype, type(src)])
        src = (
            np.asarray(src, dtype)
            if _dtypes.is_bfloat16(dtype)
            else weakly_cast(src, dtype, casting)
        )
    values = as_arrays("copyto", dst, src)[1]
    check_casting("copyto", values.dtype, dst.dtype, casting)
    values = kept_part(values, dst.dtype)
    if where is True:
        dst[...] = values
        return
    mask = mask_for("copyto", where, dst)
    if values.dtype != dst.dtype:
        # What is left out may not fit, and must not warn.
        values = cast(OPERATIONS["where"](mask, values, values.dtype.type(0)), dst.dtype)
    assign_where(dst, mask, values)
