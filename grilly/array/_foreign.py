"""Leaves other libraries' arrays to NumPy, which hands them to their own methods and protocols.

Converting one would lose what it means: a mask, labels, units, a matrix's `*`, or the NaN that
pandas skips.
"""

import functools
import importlib
from collections.abc import Callable, Iterable
from types import FunctionType, NoneType
from typing import Any, TypeVar, cast

import numpy as np

from grilly import _dtypes
from grilly._native import Array, traps_errors
from grilly.array._on_host import run_for_foreign
from grilly.array._trapping import trapped

Function = TypeVar("Function", bound=Callable[..., Any])

# Looking a type up here is all that a call with ordinary arguments pays.
ORDINARY = frozenset(
    [Array, np.ndarray, np.memmap, bool, int, float, complex, str, NoneType]
    + [dtype.type for dtype in _dtypes.NUMPYS]
)
# These convert, or take no array.
_UNGUARDED = {"arange", "array", "asarray", "empty", "eye", "from_dlpack", "full", "ones", "zeros"}


def _overrides_numpy(type_: type) -> bool:
    protocols = ("__array_ufunc__", "__array_function__", "tocsr")
    return type_ not in ORDINARY and any(getattr(type_, name, None) for name in protocols)


_is_foreign: Callable[[type], bool] = functools.lru_cache(maxsize=256)(_overrides_numpy)


def has_foreign(values: Iterable[Any]) -> bool:
    """Whether one is a subclass of NumPy's array, a sparse matrix, or overrides NumPy."""
    types = set(map(type, values))
    return not types <= ORDINARY and any(map(_is_foreign, types))


def guarded(function: Function, numpys: Callable[..., Any]) -> Function:
    """`function`, except that a call with a foreign argument goes to `numpys`."""

    @functools.wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        for value in arguments:
            if type(value) in ORDINARY:
                continue
            if type(value) is tuple or type(value) is list:
                # Only a first argument is a sequence of arrays, as that of `hstack`.
                if value is arguments[0] and has_foreign(value):
                    return run_for_foreign(numpys, arguments, options)
            elif _is_foreign(type(value)):
                return run_for_foreign(numpys, arguments, options)
        for value in options.values():
            if type(value) not in ORDINARY and _is_foreign(type(value)):
                return run_for_foreign(numpys, arguments, options)
        if traps_errors():
            return trapped(function.__name__, function, numpys, arguments, options)
        return function(*arguments, **options)

    return cast(Function, checked)


def _published(module: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def numpys(*arguments: Any, **options: Any) -> Any:
        # Looked up late, since NumPy imports `fft` on first use.
        twin = importlib.import_module(module.replace("grilly.array", "numpy"))
        return getattr(twin, function.__name__)(*arguments, **options)

    result = guarded(function, numpys)
    # Pickles find a function by this.
    result.__module__ = module
    return result


def guard_functions(namespace: dict[str, Any]) -> None:
    """Replaces a public module's functions. Methods and private modules keep the plain ones."""
    module = namespace["__name__"]
    published = functools.cache(functools.partial(_published, module))
    for name, member in list(namespace.items()):
        if type(member) is not FunctionType or name[0] == "_" or name in _UNGUARDED:
            continue
        # An alias may be one that NumPy has dropped, such as `row_stack`.
        if module != "grilly.array" or name in vars(np) or member.__name__ in vars(np):
            namespace[name] = published(member)
