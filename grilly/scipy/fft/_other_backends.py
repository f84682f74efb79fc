"""The calls that belong to another backend: those with its plan, or all if it is the only one."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import scipy.fft

from grilly._native import Array
from grilly.scipy._on_host import call_scipys

_is_demanded = ContextVar("is_demanded", default=False)


@contextlib.contextmanager
def set_backend(backend: Any, coerce: bool = False, only: bool = False) -> Iterator[None]:
    """SciPy's. The transforms here give way to another backend if it is the `only` one."""
    with scipy.fft.set_backend(backend, coerce, only):
        token = _is_demanded.set(only and getattr(backend, "__name__", None) != __package__)
        try:
            yield
        finally:
            _is_demanded.reset(token)


def giving_way(ours: Callable[..., Array]) -> Callable[..., Array]:
    """The result has `ours` as its `__wrapped__`."""

    @functools.wraps(ours)
    def public(*arguments: Any, **options: Any) -> Any:
        if _is_demanded.get() or options.get("plan") is not None:
            return call_scipys(getattr(scipy.fft, ours.__name__), arguments, options)
        return ours(*arguments, **options)

    return public
