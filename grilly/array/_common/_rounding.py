"""Lets a function that is composed of several operations round 16-bit floats only once."""

import functools
import typing
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._conversion import cast

Function = TypeVar("Function", bound=Callable[..., Any])


def _widened(value: Any) -> Any:
    return cast(value, _dtypes.computing_dtype(value.dtype)) if type(value) is Array else value


def _narrowed(result: Any, dtype: _dtypes.DType) -> Any:
    if isinstance(result, tuple):
        return tuple([_narrowed(part, dtype) for part in result])
    if result.dtype != _dtypes.float32:
        return result
    return _native.as_scalar(cast(result, dtype))


def rounding_once(function: Function) -> Function:
    """`function`, computed in float32 if its arrays promote to 16 bits. It must write to none."""

    @functools.wraps(function)
    def rounded(*arguments: Any, **options: Any) -> Any:
        values = (*arguments, *options.values())
        given = [it.dtype for it in values if isinstance(it, Array | np.ndarray | np.generic)]
        halves = [dtype for dtype in given if _dtypes.computing_dtype(dtype) != dtype]
        if not halves or (dtype := _dtypes.promote(given)) not in halves:
            return function(*arguments, **options)
        widened = {name: _widened(value) for name, value in options.items()}
        return _narrowed(function(*map(_widened, arguments), **widened), dtype)

    return typing.cast(Function, rounded)
