"""What NumPy's own functions need from an array that is passed to them."""

import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import UnsupportedDTypeError
from grilly.array._common._conversion import asarray
from grilly.array._common._function import planned, with_shortcut
from grilly.array._common._on_host import is_numpys_own, leave_to_numpy, leaves_of, run_on_host
from grilly.array._ufuncs._counterparts import BY_NUMPY

# The submodules that have functions of their own; "" is the top level.
_IMPLEMENTED = ("", "fft", "lib.stride_tricks", "linalg")
# These write into their first argument, which has this name.
_WRITERS = {
    "copyto": "dst",
    "fill_diagonal": "a",
    "place": "arr",
    "put": "a",
    "put_along_axis": "arr",
    "putmask": "a",
}
_PLAIN_OPERANDS = {
    Array,
    np.ndarray,
    bool,
    int,
    float,
    complex,
    *(it.type for it in _dtypes.NUMPYS),
}
_SCIPY_NAMES = {"psi": "digamma"}
_NO_VALUE = getattr(np, "_NoValue")  # noqa: B009 - NumPy's stubs leave it out


class for_dask:
    # Dask learns from a TypeError of `empty_like` that an array type has no structured dtypes.
    # Given a NumPy array instead, it would move all of `argmax` and its kin to the host.
    refuses_records = False


def array(self: Array, /, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
    """Shares the host side, unless a copy is asked for or another dtype needs one."""
    converts = dtype is not None and np.dtype(dtype) != self.dtype
    if converts and copy is False:
        raise ValueError(f"copy=False, but converting {self.dtype} to {dtype} needs a copy")
    if converts:
        return np.array(_native.read_host(self), dtype)
    if copy:
        return np.asarray(_native.copy_to_numpy(self, True), dtype)
    return _native.export_host(self)


def array_wrap(self: Array, data: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
    """`data` as an array on the same device, unless its dtype is one that only NumPy holds."""
    if type(self) is not Array:  # a subclass has called its base by name
        return np.ndarray.__array_wrap__(self, np.asanyarray(data), context, return_scalar)
    if return_scalar and type(data) is not Array and np.ndim(data) == 0:
        return np.asarray(data)[()]
    wrapped = data if is_numpys_own(data) else asarray(data, device=self.device)
    return wrapped[()] if return_scalar else wrapped


def _own(path: str, name: str) -> Any:
    """Our function of that name, if it is not one that `__getattr__` serves from NumPy."""
    return vars(importlib.import_module(f"grilly.array.{path}".rstrip("."))).get(name)


def _is_numpys_own(value: Any) -> bool:
    """Whether a Grilly array would lose something of `value`, such as a mask, or cannot hold it."""
    if isinstance(value, np.ndarray) and type(value) not in (np.ndarray, np.memmap):
        return True
    return is_numpys_own(value) and not isinstance(value, str)


def _dispatch(
    name: str, ours: Any, theirs: Any, arguments: Any, options: dict[str, Any], written: Any
) -> Any:
    """A call of NumPy's function must not fail for data that only NumPy's arrays can hold."""
    writes_host = any(isinstance(target, np.ndarray) for target in leaves_of(written))
    if not writes_host and not any(map(_is_numpys_own, leaves_of(arguments, options))):
        if ours is None:
            return run_on_host(name, theirs, arguments, options)
        with contextlib.suppress(UnsupportedDTypeError):
            return ours(*arguments, **options)
    return leave_to_numpy(theirs, arguments, options)


@functools.cache
def _our_ufunc(ufunc: np.ufunc) -> Any:
    name = ufunc.__name__
    if getattr(sys.modules.get("scipy.special._ufuncs"), name, None) is ufunc:
        return _own("special", _SCIPY_NAMES.get(name, name))
    return BY_NUMPY.get(ufunc)


def _overrides_ufuncs(value: Any) -> bool:
    handler = getattr(type(value), "__array_ufunc__", None)
    return handler not in (None, array_ufunc, np.ndarray.__array_ufunc__)


@with_shortcut(_native.forward_ufunc)
@planned
def array_ufunc(self: Array, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    """Runs NumPy's and SciPy's ufuncs as ours, and so `ndarray + x` too.

    What writes into a NumPy array, such as `ndarray += x`, is NumPy's to compute.
    """
    if not isinstance(method, str):
        raise TypeError(f"__array_ufunc__: method must be a name, not {method!r}")
    ours = _our_ufunc(ufunc)
    # Every `ndarray * x` comes this way, so it skips the searches below.
    if (
        ours
        and method == "__call__"
        and not options
        and _PLAIN_OPERANDS.issuperset(map(type, inputs))
    ):
        try:
            return ours(*inputs)
        except UnsupportedDTypeError:
            return leave_to_numpy(ufunc, inputs, options)
    outputs = options.get("out", ())
    if any(map(_overrides_ufuncs, (*inputs, *outputs))):
        return NotImplemented
    theirs = getattr(ufunc, method)
    written = inputs[0] if method == "at" else outputs
    if method == "__call__":
        name = ufunc.__name__
    else:
        name, ours = f"{ufunc.__name__}.{method}", getattr(ours, method, None)
    if len(outputs) == 1:
        options["out"] = outputs[0]
    return _dispatch(name, ours, theirs, inputs, options, written)


@functools.cache
def _our_function(function: Callable[..., Any]) -> tuple[str, Any]:
    """The function's name from NumPy's top level, and our version if there is one."""
    package, _, path = function.__module__.partition(".")
    name = function.__name__
    if package != "numpy":
        return f"{function.__module__}.{name}", None
    return f"{path}.{name}".lstrip("."), _own(path, name) if path in _IMPLEMENTED else None


def array_function(
    self: Array,
    /,
    func: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """Runs NumPy's functions as ours, or else on the host."""
    if not (isinstance(args, tuple) and isinstance(kwargs, dict)):
        raise TypeError("__array_function__: args must be a tuple, and kwargs a dict")
    if not all(issubclass(type_, Array | np.ndarray) for type_ in types):
        return NotImplemented
    name, ours = _our_function(func)
    options = {key: value for key, value in kwargs.items() if value is not _NO_VALUE}
    if name == "empty_like" and for_dask.refuses_records and type(options.get("dtype")) is list:
        raise TypeError("empty_like: Grilly arrays have no structured dtypes; use numpy.empty")
    written = options.get("out")
    if name in _WRITERS:
        written = args[0] if args else options.get(_WRITERS[name])
    # Without its dispatcher, in case an array hides in a container that is not looked into.
    theirs = getattr(func, "_implementation", func)
    return _dispatch(name, ours, theirs, args, options, written)
