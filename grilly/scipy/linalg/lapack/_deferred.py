"""A result that is seldom wanted and dear to make."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from grilly._native import Array
from grilly.array._common._on_host import mapped


class Deferred(NDArrayOperatorsMixin):
    """Stands for the array that `compute` gives, which is called on first use."""

    def __init__(self, compute: Callable[[], Array]) -> None:
        self._compute = compute

    @functools.cached_property
    def _array(self) -> Array:
        return self._compute()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._array, name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self._array, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *given: Any, **options: Any) -> Any:
        given, options = mapped(_computed, (given, options))
        return getattr(ufunc, method)(*given, **options)

    def __getitem__(self, key: Any) -> Any:
        return self._array[key]

    def __len__(self) -> int:
        return len(self._array)

    def __repr__(self) -> str:
        return repr(self._array)


def _computed(value: Any) -> Any:
    return value._array if type(value) is Deferred else value
