"""Conversions, which may move a tensor to another device, and grids as views."""

from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._runtime import _devices, _dtypes
from grilly_nn.autograd._composition import defines
from grilly_nn.autograd._primitive import ops, primitive
from grilly_nn.autograd._tensor import Tensor

_convert = primitive(
    "to_copy",
    lambda x, dtype, device, source: xp.asarray(x, dtype=dtype, device=device, copy=True),
    lambda g, source: ops.asarray(g, device=source),
)


@defines(ops)
def asarray(
    obj: Any, /, dtype: Any = None, *, device: Any = None, copy: bool | None = None
) -> Tensor:
    device = None if device is None else _devices.resolve(device)
    dtype = dtype.dtype if type(dtype) is _dtypes.dtype else dtype
    if not isinstance(obj, Tensor):
        if isinstance(obj, list | tuple) and _holds_tensors(obj):
            parts = [asarray(part, dtype, device=device) for part in obj]
            return asarray(ops.stack(parts), dtype)
        return Tensor(xp.asarray(obj, dtype=dtype, device=device, copy=copy))
    array = obj.array
    if (dtype is None or array.dtype == dtype) and device in (None, array.device) and not copy:
        return obj
    if copy is False:
        raise ValueError("asarray: copy=False, but another dtype or device needs a copy")
    return _convert(obj, dtype=dtype, device=device, source=array.device)


def _holds_tensors(items: Any) -> bool:
    return any(
        _holds_tensors(item) if isinstance(item, list | tuple) else isinstance(item, Tensor)
        for item in items
    )


@defines(ops)
def astype(x: Tensor, dtype: Any, /, *, copy: bool = True, device: Any = None) -> Tensor:
    return asarray(x, dtype, device=device, copy=copy or None)


def grids(arrays: Sequence[Tensor], indexing: str) -> Any:
    """`meshgrid`, as views."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [
        ops.reshape(x, tuple(-1 if other == axis else 1 for other in range(len(axes))))
        for x, axis in zip(arrays, axes, strict=True)
    ]
    return ops.broadcast_arrays(*lines)
