"""The operands of linear, convolution and pooling layers."""

from collections.abc import Callable
from typing import Any

from grilly import _host
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._arguments import common_dtype
from grilly.array._common._conversion import as_arrays, cast


def _are_ready(operands: tuple[Any, ...]) -> bool:
    """The usual case, which every step of training meets many times."""
    first = operands[0]
    if type(first) is not Array:
        return False
    dtype, device = first.dtype, first.device
    for x in operands[1 : -1 if operands[-1] is None and len(operands) > 2 else None]:
        if type(x) is not Array or x.dtype is not dtype or x.device is not device:
            return False
    return dtype.kind in "fV"


def floating_operands(name: str, *operands: Any) -> list[Any]:
    """The operands as arrays on one device and in one real floating dtype. The last may be None."""
    if _are_ready(operands):
        return list(operands)
    if operands[-1] is None and len(operands) > 2:
        return [*floating_operands(name, *operands[:-1]), None]
    arrays = as_arrays(name, *operands)
    dtype = common_dtype(*arrays)
    if _dtypes.kind_of(dtype) != "f":
        raise TypeError(f"{name}: needs real floating-point arrays, not {dtype}")
    return [cast(x, dtype) for x in arrays]


def call_widened(function: Callable[..., Any], *arrays: Array) -> Any:
    """Calls a NumPy function on the host, with 16-bit floats as float32."""

    def widened(*data: Any) -> Any:
        return function(*(x.astype(_dtypes.computing_dtype(x.dtype), copy=False) for x in data))

    return _host.call(widened, *arrays)
