"""Makes a row of the table a kernel, which takes and returns tensors."""

from collections.abc import Callable
from typing import Any

import torch

import grilly
import grilly.array as xp
from grilly_nn._runtime._dtypes import rank_of
from grilly_nn.torch_device import _fallback
from grilly_nn.torch_device._dtypes import Declined, cast, ours
from grilly_nn.torch_device._layouts import elementwise_order, order_of
from grilly_nn.torch_device._memory import DEVICE, array_of, download, tensor_of, write
from grilly_nn.torch_device._schemas import is_written, positional_defaults
from grilly_nn.torch_device._storage_kernels import check_target
from grilly_nn.torch_device._table.defining import Layout, Row

_Tensor, _Array, _SEQUENCES = torch.Tensor, xp.ndarray, (list, tuple)
_ELEMENTWISE, _OWN = Layout.ELEMENTWISE, Layout.OWN
# These say where a result goes, which is not a row's concern.
_PLACING = frozenset({"device", "layout", "memory_format", "non_blocking", "pin_memory"})


def lowered(value: Any, read: Callable[[Any], Any] = array_of) -> Any:
    """An argument, as rows take it."""
    if isinstance(value, _Tensor):
        return read(value)
    if isinstance(value, _SEQUENCES):
        return [
            it if type(it) is int else read(it) if isinstance(it, _Tensor) else lowered(it, read)
            for it in value
        ]
    return ours(value) if type(value) is torch.dtype else value


def lowered_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: lowered(it) for name, it in options.items() if name not in _PLACING}


def _raised(result: Any, layout: Layout, given: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if type(result) is not _Array:
        if isinstance(result, _SEQUENCES):
            items = [_raised(it, layout, given, options) for it in result]
            return items if type(result) is list else tuple(items)
        return result
    if options:
        check_target(**options)
        if (device := options.get("device") or DEVICE).type != DEVICE.type:
            return download(result).to(device)
    if layout is _ELEMENTWISE:
        order = elementwise_order(result.shape, given, options.get("memory_format"))
        return tensor_of(result, order)
    if layout is _OWN:
        return tensor_of(result, order_of(grilly.locate(result).strides_elements))
    return tensor_of(result)


def _update(tensor: Any, target: Any, result: Any) -> None:
    """`target` has the tensor's values. It is a copy if that is lazily conjugated."""
    if result.dtype is not target.dtype and rank_of(result.dtype) > rank_of(target.dtype):
        raise RuntimeError(
            f"result type {result.dtype} can't be cast to the desired output type {target.dtype}"
        )
    if result.shape != target.shape:
        raise RuntimeError(
            f"output with shape {target.shape} doesn't match the broadcast shape {result.shape}"
        )
    if target.dtype.kind == "c":
        write(tensor, cast(result, target.dtype))
    else:
        target[...] = cast(result, target.dtype)


def kernel_for(operation: Any, row: Row, in_place: bool = False) -> Callable[..., Any]:
    """With `in_place`, the row's result is written to the first argument."""
    schema, function, layout = operation._schema, row.function, row.layout
    defaults = positional_defaults(operation)
    returns_first = len(schema.returns) == 1 and is_written(schema.returns[0])
    read_item = row.read_item

    def kernel(*given: Any, **options: Any) -> Any:
        try:
            arguments = []
            for x in given:
                if isinstance(x, _Tensor):
                    x = array_of(x)
                elif type(x) is list or type(x) is torch.dtype:
                    x = lowered(x, read_item)
                arguments.append(x)
            arguments += defaults[len(given) :]
            if returns_first and given[0].is_cpu:
                raise RuntimeError(f"{schema.name}: cannot write from {DEVICE} to a tensor on cpu")
            if options:
                result = function(*arguments, **lowered_options(options))
            else:
                result = function(*arguments)
            if in_place:
                _update(given[0], arguments[0], result)
            return given[0] if returns_first else _raised(result, layout, given, options)
        except Declined:
            pass
        except IndexError:
            raise
        except (ValueError, TypeError, OverflowError) as error:
            raise RuntimeError(f"{schema.name}: {error}") from error
        return _fallback.run(operation, *given, **options)

    return kernel
