"""Conversions, and the creation functions whose results depend on tensors."""

from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._runtime import _devices
from grilly_nn.autograd._graph import is_recorded
from grilly_nn.autograd._primitive import defines, ops, primitive, without_gradient
from grilly_nn.autograd._tensor import Tensor

_convert = primitive(
    "to_copy",
    lambda x, dtype, device, source: xp.asarray(x, dtype=dtype, device=device, copy=True),
    lambda g, source: ops.asarray(g, device=source),
)
_tril = primitive("tril", xp.tril, lambda g, k: ops.tril(g, k=k))
_triu = primitive("triu", xp.triu, lambda g, k: ops.triu(g, k=k))


@defines(ops)
def asarray(
    obj: Any, /, dtype: Any = None, *, device: Any = None, copy: bool | None = None
) -> Tensor:
    device = None if device is None else _devices.resolve(device)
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


@defines(ops)
def tril(x: Tensor, /, *, k: int = 0) -> Tensor:
    return _tril(x, k=k)


@defines(ops)
def triu(x: Tensor, /, *, k: int = 0) -> Tensor:
    return _triu(x, k=k)


@defines(ops)
def full(shape: Any, fill_value: Any, *, dtype: Any = None, device: Any = None) -> Any:
    if not isinstance(fill_value, Tensor):
        return Tensor(xp.full(shape, fill_value, dtype=dtype, device=_devices.resolve(device)))
    return asarray(ops.broadcast_to(fill_value, shape), dtype, device=device, copy=True)


@defines(ops)
def full_like(x: Tensor, /, fill_value: Any, *, dtype: Any = None, device: Any = None) -> Any:
    x = asarray(x)
    dtype = x.dtype if dtype is None else dtype
    return full(x.shape, fill_value, dtype=dtype, device=x.device if device is None else device)


@defines(ops)
def linspace(
    start: Any,
    stop: Any,
    /,
    num: int,
    *,
    dtype: Any = None,
    device: Any = None,
    endpoint: bool = True,
) -> Any:
    if not is_recorded(start, stop):
        return without_gradient(xp.linspace)(
            start, stop, num, dtype=dtype, device=device, endpoint=endpoint
        )
    span = ops.subtract(stop, start)
    steps = linspace(0, 1, num, dtype=span.dtype, device=span.device, endpoint=endpoint)
    return asarray(
        start + span * ops.reshape(steps, (num, *(1,) * span.ndim)), dtype, device=device
    )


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


@defines(ops)
def meshgrid(*arrays: Tensor, indexing: str = "xy") -> tuple[Tensor, ...]:
    return tuple(asarray(grid, copy=True) for grid in grids(arrays, indexing))
