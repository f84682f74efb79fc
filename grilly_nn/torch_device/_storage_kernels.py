"""The operations that make, view, resize and move tensors, and compute nothing."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

import grilly.array as xp
from grilly_nn.torch_device import _memory
from grilly_nn.torch_device._dtypes import CARRIERS, OURS, cast
from grilly_nn.torch_device._layouts import elementwise_order, strides_in
from grilly_nn.torch_device._memory import DEVICE

aten = torch.ops.aten
# PyTorch composes every other view from these.
_VIEWS = """
    as_strided view _reshape_alias unfold view_as_real view_as_complex is_set_to
"""


def check_target(device: Any = None, layout: Any = None, **_: Any) -> None:
    if device is not None and device.type == DEVICE.type and device.index:
        raise RuntimeError(
            f"there is no device {device}; GRILLY_DEVICE chooses the GPU of {DEVICE}"
        )
    if layout not in (None, torch.strided):
        raise NotImplementedError(f"the grilly device has no tensors of layout {layout}")


def _empty_strided(shape: Any, strides: Any, dtype: Any = None, **options: Any) -> Any:
    check_target(**options)
    return _memory.empty_strided(shape, strides, dtype or torch.get_default_dtype())


def _strides(shape: Sequence[int], memory_format: Any, *models: Any) -> tuple[int, ...]:
    return strides_in(elementwise_order(tuple(shape), models, memory_format), tuple(shape))


def _empty(shape: Any, memory_format: Any = None, **options: Any) -> Any:
    return _empty_strided(shape, _strides(shape, memory_format), **options)


def _resize(x: Any, shape: Any, memory_format: Any = None) -> Any:
    if tuple(shape) == x.shape and memory_format is None:
        return x
    strides = _strides(shape, memory_format)
    return _memory.place(x, x.untyped_storage(), x.storage_offset(), shape, strides)


def _set(x: Any, storage: Any, offset: int, shape: Any, strides: Any = ()) -> Any:
    return _memory.place(x, storage, offset, shape, strides or _strides(shape, None))


def _set_whole(x: Any, storage: Any) -> Any:
    return _set(x, storage, 0, (storage.nbytes() // x.dtype.itemsize,))


def _set_like(x: Any, source: Any) -> Any:
    return _set(x, source.untyped_storage(), source.storage_offset(), source.shape, source.stride())


def _on_cpu(x: Any) -> Any:
    if x.device != DEVICE:
        return x.cpu()
    if x.dtype in OURS:
        return _memory.download(_memory.array_of(x))
    return _memory.download(_memory.stored(x, OURS[CARRIERS[x.dtype.itemsize]]), x.dtype)


def _copy(target: Any, source: Any, non_blocking: bool = False) -> Any:
    if not isinstance(source, torch.Tensor):
        source = torch.scalar_tensor(source, dtype=target.dtype, device="cpu")
    if target.device != DEVICE:
        return target.copy_(_on_cpu(source))
    if source.shape != target.shape:
        source = source.expand(target.shape) if source.ndim else source
    if target.dtype in OURS and source.dtype in OURS:
        if target.numel():
            _memory.write(target, cast(_memory.values_of(source), OURS[target.dtype]))
        return target
    # PyTorch converts the dtypes that Grilly lacks, and their bits are moved.
    carrier = OURS[CARRIERS[target.dtype.itemsize]]
    _memory.stored(target, carrier)[...] = _memory.upload(_on_cpu(source).to(target.dtype), carrier)
    return target


def _to_copy(
    x: Any, dtype: Any = None, device: Any = None, memory_format: Any = None, **options: Any
) -> Any:
    check_target(device, options.get("layout"))
    dtype, device, shape = dtype or x.dtype, device or x.device, tuple(x.shape)
    order = elementwise_order(shape, (x,), memory_format)
    if device.type == DEVICE.type and dtype in OURS and x.dtype in OURS:
        return _memory.tensor_of(cast(_memory.values_of(x), OURS[dtype]), order)
    return _copy(
        torch.empty_strided(shape, strides_in(order, shape), dtype=dtype, device=device), x
    )


def _item(x: Any) -> Any:
    return (xp.asnumpy(_memory.array_of(x)) if x.dtype in OURS else _on_cpu(x)).item()


def can_swap_data(x: Any, other: Any) -> bool:
    """For `x.data = other`. If it were refused, `Module.to` would untie shared parameters."""
    return all(
        it.layout == torch.strided
        and not (it.is_meta or it.is_nested or it.is_quantized)
        and not torch._C._dispatch_keys(it).has(torch._C.DispatchKey.Python)
        for it in (x, other)
    ) or bool(torch._C._dispatch_keys(x) == torch._C._dispatch_keys(other))


def kernels() -> dict[str, Callable[..., Any]]:
    return {name: _memory.cpu_kernel(getattr(aten, name).default) for name in _VIEWS.split()} | {
        "empty.memory_format": _empty,
        "empty_strided": _empty_strided,
        "resize_": _resize,
        "set_": lambda x: _set_whole(x, _memory.new_storage(0)),
        "set_.source_Storage": _set_whole,
        "set_.source_Storage_storage_offset": _set,
        "set_.source_Tensor": _set_like,
        "copy_": _copy,
        "_copy_from": lambda source, target, non_blocking=False: _copy(target, source),
        "_to_copy": _to_copy,
        "clone": _to_copy,
        "_local_scalar_dense": _item,
        "record_stream": lambda x, stream: None,
    }
