"""Errors and warnings that depend on an array's values, without waiting for a device."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._warnings import warn_as_numpy

_TOKEN = Outline(Result((), _dtypes.bool_))


def _require_rule(valid: Array, error: Exception) -> Outline:
    """A true element that holds `error` unless all of `valid`, which is not empty, is true.

    The host raises the error at once.
    """
    return _TOKEN


def _require_on_host(valid: NDArray[Any], error: Exception) -> bool:
    if not valid.all():
        raise error
    return True


def _require_on_device(valid: Array, error: Exception) -> Array:
    token = _views.allocate(valid, (), _dtypes.bool_)
    shader("index/check.comp", FETCHED=_dtypes.bool_).launch_fused(
        workgroups_for(valid.size), valid, False, token=token, fault=error
    )
    return token


require = primitive("require", _require_rule, host=_require_on_host, device=_require_on_device)


def _warn_rule(condition: Array, message: str, for_each: bool = False) -> Outline:
    """Gives NumPy's RuntimeWarning if some of `condition` holds, or `for_each` element that does.

    A device stays silent, since it would have to be waited for. The result means nothing.
    """
    return _TOKEN


def _warn_on_host(condition: NDArray[Any], message: str, for_each: bool = False) -> bool:
    count = int(np.count_nonzero(condition))
    for _ in range(count if for_each else min(count, 1)):
        warn_as_numpy(message)
    return True


def _warn_on_device(condition: Array, message: str, for_each: bool = False) -> Array:
    return _views.allocate(condition, (), _dtypes.bool_)


warn_if = primitive("warn_if", _warn_rule, host=_warn_on_host, device=_warn_on_device)
