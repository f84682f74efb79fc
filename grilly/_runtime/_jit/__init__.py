"""`grilly.jit`: records a function's launches once, and replays them without its Python."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def jit(function: Callable[_Parameters, _Result], /) -> Callable[_Parameters, _Result]:
    """Runs `function` once for each signature, and replays its launches on later calls.

    A replay is one submission and runs none of the function's Python. The signature is the shapes
    and dtypes of the array arguments and the values of the others. Arrays that the function reaches
    in other ways are read and written as they are at each call. A replay repeats the function's
    assignments, and is used only while the variables that it reads are as they were. A function
    that no replay can stand in for is simply called, with one warning. Results are new arrays.
    Reading an array's data inside the function is a RuntimeError. On `cpu` it is simply called.

    >>> import grilly.array as xp
    >>> total = xp.zeros(2)
    >>> @jit
    ... def accumulate(x):
    ...     total[...] += x * x
    ...     return xp.sum(total)
    >>> [float(accumulate(xp.asarray([1.0, step]))) for step in (2.0, 3.0)]
    [5.0, 15.0]
    """
    if not callable(function):
        raise TypeError(f"jit: needs a function, not {function!r}")
    # A program without `jit` is spared the time that this takes to import.
    from grilly._runtime._jit._function import Jitted

    jitted = Jitted(function)

    @functools.wraps(function, updated=())
    def call(*positional: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        result: _Result = jitted.call(positional, named)
        return result

    return call
