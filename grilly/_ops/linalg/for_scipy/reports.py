"""How a solver raises SciPy's errors in the call, with one wait."""

import functools
import operator
from collections.abc import Callable
from typing import Any, ParamSpec

from numpy.linalg import LinAlgError

from grilly import _native
from grilly._native import Array
from grilly._ops.checks import require
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime._recording import is_recording

Arguments = ParamSpec("Arguments")

# Programs look for SciPy's words in the messages.
NOT_FINITE = "array must not contain infs or NaNs"


def all_finite(*arrays: Array) -> Array:
    return functools.reduce(operator.and_, [OPERATIONS["isfinite"](x).all() for x in arrays])


def info_of(has_failed: Array, check_finite: bool, *operands: Array) -> Array:
    """What `reporting` takes, for a solver that does not check its input itself."""
    return (
        OPERATIONS["where"](all_finite(*operands), has_failed, -1) if check_finite else has_failed
    )


def reporting(
    message: str, launch: Callable[Arguments, tuple[Array, Array]]
) -> Callable[Arguments, Array]:
    """A device form that waits for the `info` that `launch` gives beside its result.

    That is negative for input that is not finite, and positive for a LinAlgError. A recording
    cannot wait, so there the result holds the error.
    """
    planned = _native.Function(launch)

    def on_device(*arguments: Any, **_: Any) -> Array:
        result, info = planned(*arguments)
        if is_recording():
            _native.note_escape()
            token = require(info >= 0, ValueError(NOT_FINITE))
            token = token & require(info <= 0, LinAlgError(message))
            return OPERATIONS["where"](token, result, result)
        if code := int(info):
            raise LinAlgError(message) if code > 0 else ValueError(NOT_FINITE)
        solution: Array = result
        return solution

    return on_device
