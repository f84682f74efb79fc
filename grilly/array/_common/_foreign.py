"""Leaves to NumPy the calls whose data a device cannot hold.

That is data of other dtypes, such as text, and other libraries' arrays. Converting one of those
would lose what it means: a mask, labels, units, a matrix's `*`, or the NaN that pandas skips.
Grilly's own code calls the same functions, and gets a device's array from them or an exception.
"""

import functools
import sys
from collections.abc import Callable, Iterable
from types import NoneType
from typing import Any, TypeVar, cast

import numpy as np

from grilly import _native
from grilly._native import Array, traps_errors
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import UnsupportedDTypeError, is_supported
from grilly._runtime._recording import is_recording
from grilly._runtime._warnings import is_ours
from grilly.array._common._conversion import first_array_in
from grilly.array._common._on_host import mapped, run_for_foreign
from grilly.array._common._sharing import BUFFERS, must_alias, shared
from grilly.array._common._trapping import is_users, trapped

Function = TypeVar("Function", bound=Callable[..., Any])

NUMBERS = frozenset([bool, int, float, complex] + [dtype.type for dtype in _dtypes.NUMPYS])
# Looking a type up here is all that a call with ordinary arguments pays.
_ORDINARY = NUMBERS | {Array, str, NoneType, type, slice, Device, *map(type, _dtypes.NUMPYS)}
_are_ours = frozenset([Array]).issuperset
_PLAIN_ARRAYS = (np.ndarray, np.memmap)
_OTHER_SCALARS = (np.datetime64, np.timedelta64, np.longdouble, np.clongdouble, np.void)
_TYPED = frozenset(_PLAIN_ARRAYS + _OTHER_SCALARS)
# These take the bare values of another library's array, or take no array.
_CONVERTING = {"arange", "array", "asarray", "empty", "eye", "full", "ones", "zeros"}
_MOST_SEARCHED = 8


def _overrides_numpy(type_: type) -> bool:
    protocols = ("__array_ufunc__", "__array_function__", "tocsr")
    is_known = type_ in _ORDINARY or type_ in _TYPED
    return not is_known and any(getattr(type_, name, None) for name in protocols)


_is_foreign: Callable[[type], bool] = functools.lru_cache(maxsize=256)(_overrides_numpy)


def has_foreign(values: Iterable[Any]) -> bool:
    """Whether one is a subclass of NumPy's array, a sparse matrix, or overrides NumPy."""
    types = set(map(type, values))
    return not types <= _ORDINARY and any(map(_is_foreign, types))


def _is_from_user() -> bool:
    """For `routed` alone to call: whether a program made the call, or Grilly itself."""
    return not is_ours(sys._getframe(3))


def _read_if_scalar(value: Any) -> Any:
    return _native.read_host(value)[()] if type(value) is Array and value._is_scalar else value


def routed(
    name: str, ours: Callable[..., Any], numpys: Callable[..., Any], arguments: Any, options: Any
) -> Any:
    """What `ours` gives, or `numpys` where the data is not for a device.

    The function that the program has called must call this directly.
    """
    has_host_memory = False
    for value in (*arguments, *options.values()) if options else arguments:
        kind = type(value)
        if kind in _ORDINARY:
            continue
        if kind is tuple or kind is list:
            # Only a first argument is a long sequence of arrays, as that of `hstack`.
            is_searched = len(value) <= _MOST_SEARCHED or (arguments and value is arguments[0])
            is_numpys = is_searched and name not in _CONVERTING and has_foreign(value)
        elif kind in _TYPED:
            has_host_memory = True
            # Byte-swapped data goes to a device that is named, in the machine's order.
            is_numpys = not (is_supported(value.dtype) or options.get("device")) and _is_from_user()
        else:
            has_host_memory |= kind in BUFFERS
            is_converted = name in _CONVERTING and value is not options.get("like")
            is_numpys = _is_foreign(kind) and not is_converted
        if is_numpys:
            return run_for_foreign(numpys, arguments, options)
    if has_host_memory and must_alias(name, arguments, options):
        device = next((x.device for x in arguments if type(x) is Array), options.get("device"))
        arguments = [shared(value, device) for value in arguments]
        options = {key: it if key == "out" else shared(it, device) for key, it in options.items()}
        if any(type(it) in _PLAIN_ARRAYS for it in arguments) and _is_from_user():
            return run_for_foreign(numpys, arguments, options)
    try:
        if traps_errors() and is_users(sys._getframe(2)):
            result = trapped(name, ours, numpys, arguments, options)
        else:
            result = ours(*arguments, **options)
    except UnsupportedDTypeError:
        # A caller who names a GPU must not get an array on the host.
        if not _is_from_user() or Device(options.get("device") or "cpu") != "cpu":
            raise
    else:
        if arguments and type(arguments[0]) is Array:
            return result
        first = result[0] if isinstance(result, tuple) and result else result
        if has_host_memory or not (type(first) is Array and first._is_scalar and _is_from_user()):
            return result
        if first_array_in((*arguments, *options.values())) is not None:
            return result
        # Python's numbers alone give NumPy's scalar, which a recording could not read.
        if not is_recording():
            return mapped(_read_if_scalar, result)
    return run_for_foreign(numpys, arguments, options)


def guarded(function: Function, numpys: Callable[..., Any]) -> Function:
    """`function`, with its calls `routed`."""
    name = function.__name__

    @functools.wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        if not options and _are_ours(map(type, arguments)) and not traps_errors():
            return function(*arguments)
        return routed(name, function, numpys, arguments, options)

    return cast(Function, checked)
