"""What activations, dropout, embeddings and losses share in reading their operands."""

from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import HALVES, DType, float32
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, get_default_dtype
from grilly_nn.autograd._in_place import update
from grilly_nn.autograd._tensor import Operation


def as_input(data: Any) -> Tensor:
    """The input of a layer without weights.

    float64 data that is not a tensor takes the default dtype, which the next layer's weights have.
    """
    if isinstance(data, Tensor):
        return data
    device = data.device if type(data) is xp.ndarray else None
    return as_operand(data, Tensor(xp.empty(0, dtype=get_default_dtype(), device=device)))


def floating_input(name: str, data: Any) -> Tensor:
    x = as_input(data)
    if not x.is_floating_point():
        raise RuntimeError(f"{name}: the input must be floating, not {x.dtype}")
    return x


def computing_dtype(dtype: DType) -> DType:
    return float32 if dtype in HALVES else dtype


def rounded_once(formula: Callable[..., Any]) -> Callable[..., Any]:
    """A formula on arrays that computes in float32 if its first operand has 16 bits."""

    def compute(x: xp.ndarray, *others: Any, **options: Any) -> Any:
        if x.dtype not in HALVES:
            return formula(x, *others, **options)
        return xp.astype(formula(xp.astype(x, float32), *others, **options), x.dtype)

    return compute


def applied(operation: Operation, x: Tensor, inplace: bool, *others: Any, **options: Any) -> Tensor:
    """The result of the operation, which with `inplace` is stored in `x`."""
    if inplace:
        return update(x, operation, *others, **options)
    return operation(x, *others, **options)


def from_the_start(indices: xp.ndarray, extent: int) -> xp.ndarray:
    """int64 indices whose negative ones are out of bounds rather than counted from the end."""
    indices = xp.astype(indices, xp.int64, copy=False)
    return xp.where(indices < 0, indices - extent, indices)
