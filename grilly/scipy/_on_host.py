"""Calls any function of SciPy's with our arrays and objects, and brings its results back."""

import functools
import importlib
import os
import sys
from collections.abc import Callable, Iterable
from types import FunctionType, MethodType, NoneType
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime import _device
from grilly._runtime._fallbacks import note_fallback
from grilly._runtime._statistics import stats
from grilly.array._common._conversion import asnumpy
from grilly.array._common._foreign import NUMBERS
from grilly.array._common._on_host import is_numpys_own, leaves_of, mapped, run_for_foreign

# Where these are called, the data is meant to cross, or there is none: they are no fallback.
_NO_COMPUTATION = ("constants.", "datasets.", "io.", "show_config")
# SciPy reads this on import. With it, some of its functions compute on our arrays.
_SCIPY_DISPATCHES = bool(os.environ.get("SCIPY_ARRAY_API"))
_LONE = NUMBERS | {str, NoneType, FunctionType, np.ufunc}
_LEAST_DOWNLOAD_BYTES = 1024  # less may be the flags and counts that it reads


@functools.singledispatch
def lowered(value: Any) -> Any:
    """SciPy's counterpart of an object of ours that is no array. Each such class registers."""
    return value


@functools.singledispatch
def lifted(value: Any) -> Any:
    """Our counterpart of an object of SciPy's, the reverse of `lowered`."""
    return value


def _lifted(value: Any) -> Any:
    if type(value).__module__.startswith("scipy.sparse."):
        importlib.import_module("grilly.scipy.sparse")  # which registers its classes
    return lifted(value)


def _read(value: Any) -> Any:
    if type(value) is not Array:
        return lowered(value)
    return _native.read_host(value)[()] if value._is_scalar else asnumpy(value)


class _Callback:
    """A function of the program's, whose results SciPy may hand to compiled code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        result = self.__wrapped__(*arguments, **options)
        return result if type(result) in NUMBERS else mapped(_read, result)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("__wrapped__"), name)


def _for_scipy(value: Any) -> Any:
    """NumPy's functions and its own stand for ours, since SciPy knows some by their identity."""
    if not callable(value) or isinstance(value, type):
        return lowered(value)
    module, name = str(getattr(value, "__module__", "")), getattr(value, "__name__", "")
    published: Any = vars(sys.modules.get(module, sys)).get(name)
    if published is value:
        twin = module.replace("grilly.array", "numpy").replace("grilly.scipy", "scipy")
        if twin != module:
            return getattr(sys.modules.get(twin), name, None) or _Callback(value)
    is_function = isinstance(value, FunctionType | MethodType | functools.partial)
    is_theirs = module.partition(".")[0] in ("numpy", "scipy")
    return _Callback(value) if is_function and not is_theirs else lowered(value)


def call_scipys(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """Reports nothing. Numeric arrays and sparse matrices come back as ours."""
    arguments, options = mapped(_for_scipy, (arguments, options))
    return mapped(_lifted, run_for_foreign(function, arguments, options))


def run_in_scipy(path: str, function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """As `call_scipys`, and reports a fallback under `path`, such as "ndimage.label"."""
    leaves = leaves_of(arguments, options)
    if not path.startswith(_NO_COMPUTATION) and not any(map(is_numpys_own, leaves)):
        device = next((x.device for x in leaves if type(x) is Array), None)
        note_fallback(f"scipy.{path}", _device.resolve(device))
    return call_scipys(function, arguments, options)


def are_lone(values: Iterable[Any]) -> bool:
    """Whether each is a number, text or a function, as in most calls that a loop makes."""
    return all(type(it) in _LONE or (type(it) is Array and it._is_scalar) for it in values)


def _lone(value: Any) -> Any:
    kind = type(value)
    return _read(value) if kind is Array else _for_scipy(value) if kind is FunctionType else value


def run_on_lone_values(
    path: str, function: Callable[..., Any], arguments: Any, options: Any
) -> Any:
    """As `run_in_scipy`, without its searches."""
    if not path.startswith(_NO_COMPUTATION):
        note_fallback(f"scipy.{path}", _device.resolve(None))
    result = function(*map(_lone, arguments), **{key: _lone(it) for key, it in options.items()})
    items = result if type(result) is tuple else (result,)
    return result if are_lone(items) else call_scipys(lambda: result, (), {})


def _downloaded_bytes() -> int:
    return stats()["downloaded_bytes"]


def offer_to_scipy(path: str, function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """As `run_in_scipy`, unless SciPy may compute on the device. Then a download is a fallback."""
    leaves = leaves_of(arguments, options) if _SCIPY_DISPATCHES else []
    arrays = [it for it in leaves if type(it) is Array]
    is_mixed = np.ndarray in map(type, leaves)
    if not arrays or is_mixed or path.startswith(_NO_COMPUTATION):
        return run_in_scipy(path, function, arguments, options)
    before = _downloaded_bytes()
    result = function(*mapped(lowered, arguments), **mapped(lowered, options))
    if _downloaded_bytes() - before >= max(_LEAST_DOWNLOAD_BYTES, *(it.nbytes for it in arrays)):
        note_fallback(f"scipy.{path}", arrays[0].device)
    return mapped(_lifted, result)
