"""Gives a ufunc its signature, and its call and methods their native functions."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from grilly import _native
from grilly.array._common._foreign import Function, routed
from grilly.array._ufuncs._wrapping import wrapped

NO_VALUE = vars(np)["_NoValue"]
# The methods that fold their first operand, and the position of their `out`.
_FOLDS = {"reduce": 3, "accumulate": 3, "reduceat": 4}


@functools.cache
def python_signature(call: Callable[..., Any], nin: int, nout: int) -> inspect.Signature:
    """The operands and `out` as NumPy lists them, and then the keywords of `call`."""
    Parameter = inspect.Parameter
    names = ["x"] if nin == 1 else ["x1", "x2"]
    operands = [Parameter(name, Parameter.POSITIONAL_ONLY) for name in names]
    no_output = None if nout == 1 else (None,) * nout
    out = Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=no_output)
    keywords = [
        Parameter(
            name, Parameter.KEYWORD_ONLY, default=NO_VALUE if name in ("axes", "axis") else it
        )
        for name, it in (call.__kwdefaults__ or {}).items()
        if name != "out"
    ]
    return inspect.Signature([*operands, out, *keywords])


class NativeCall(property):
    """As `__call__`, it lets Python find an instance's native function without running a frame."""

    def __call__(self, ufunc: Any, /, *args: Any, **kwargs: Any) -> Any:
        return ufunc(*args, **kwargs)


class _PlannedMethod:
    """A ufunc is no part of a key, so each gets a native function of its own on first use."""

    def __init__(self, method: Any) -> None:
        self._method = method
        functools.update_wrapper(cast(Any, self), method)

    def __get__(self, ufunc: Any, owner: Any = None) -> Any:
        if ufunc is None:
            return self._method
        bound = self._method.__get__(ufunc)
        name, numpys = f"{ufunc.__name__}.{bound.__name__}", getattr(ufunc._numpy, bound.__name__)
        out_at = _FOLDS.get(bound.__name__)

        def checked(*arguments: Any, **options: Any) -> Any:
            if out_at is None:
                return routed(name, bound, numpys, arguments, options)
            out = arguments[out_at] if out_at < len(arguments) else None
            if out is ...:
                raise TypeError(f"{name}: out=... is only allowed as a keyword argument.")
            result = routed(name, bound, numpys, arguments, options)
            is_new = out is None and options.get("out") is None
            return wrapped(result, None, arguments[:1]) if is_new else result

        made: Any = functools.update_wrapper(_native.Function(checked), bound)
        made.__module__, made.__qualname__, made.__self__ = ufunc.__module__, name, ufunc
        return vars(ufunc).setdefault(bound.__name__, made)


def planned_method(method: Function) -> Function:
    return cast(Function, _PlannedMethod(method))
