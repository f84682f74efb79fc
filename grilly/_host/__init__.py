"""The one NumPy executor: the `cpu` device, tiny work, and operations without a shader.

The namespace checks arguments and chooses dtypes before it asks `takes`, so this holds no rules.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise import on_host
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType


def takes(
    name: str,
    *arrays: Array,
    elements: int | None = None,
    dtype: DType | None = None,
    device: Device | None = None,
    target: Array | None = None,
) -> bool:
    """Whether the host is to run this operation. If so, it is counted.

    `elements` estimates the work (by default, the arrays' sizes), `dtype` is any that it needs
    besides the arrays' own, and `target` is an array that it writes. Raises ValueError for arrays
    on different devices.
    """
    return _native.runs_on_host(name, arrays, elements, dtype, device, target)


def is_large(device: Device, elements: int) -> bool:
    """Whether this is work for `cpu` on which each pass through memory counts.

    A shader fuses the steps of a composed function. The host does not, so it needs a shorter way.
    """
    return elements > on_host.BLOCK_ELEMENTS and device.kind == "host"


# Shaders raise no floating-point warnings, and what a program sees must not depend on its size.
@np.errstate(all="ignore")
def call(
    function: Callable[..., Any], *arguments: Any, on: Device | None = None, **named: Any
) -> Any:
    """Calls a NumPy function on Grilly arrays, and returns an array or a tuple of them.

    The results go to the device `on`, by default that of the first array.
    """
    arrays: list[Array] = []

    def lower(value: Any) -> Any:
        if type(value) is Array:
            arrays.append(value)
            return _native.read_host(value)
        if type(value) in (list, tuple):
            return type(value)(map(lower, value))
        return value

    def lift(value: Any) -> Array:
        result = np.asarray(value, order="C")
        # Inputs are read-only, so a writable result shares nothing with them.
        owned = result if result.flags.writeable else result.copy()
        return _native.adopt_host((on or arrays[0].device)._context, owned)

    results = function(*lower(arguments), **{name: lower(value) for name, value in named.items()})
    return tuple(map(lift, results)) if isinstance(results, tuple) else lift(results)
