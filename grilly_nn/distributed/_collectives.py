"""Operations on tensors that every rank calls together. They wait, and go through the host."""

import enum
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._runtime._ranks._group import Group
from grilly_nn._runtime._ranks._membership import current_group
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import increment_version
from grilly_nn.distributed._buckets import summing_dtype


@public("grilly_nn.distributed")
class ReduceOp(enum.Enum):
    """How `all_reduce` combines the ranks' elements."""

    SUM = enum.auto()
    AVG = enum.auto()
    PRODUCT = enum.auto()
    MIN = enum.auto()
    MAX = enum.auto()


# MPI's operation for numbers, the kinds of number that it takes, and its operation for booleans.
_OPERATIONS = {
    ReduceOp.SUM: ("SUM", "biufc", "LOR"),
    ReduceOp.AVG: ("SUM", "fc", ""),
    ReduceOp.PRODUCT: ("PROD", "biufc", "LAND"),
    ReduceOp.MIN: ("MIN", "biuf", "LAND"),
    ReduceOp.MAX: ("MAX", "biuf", "LOR"),
}


def _described(name: str, tensor: Tensor, is_written: bool = True) -> str:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} takes tensors, not {type(tensor).__name__}")
    if is_written and not tensor.array.flags.writeable:
        raise ValueError(f"{name}: the tensor is read-only, as an expanded one is; clone it")
    return f"of {tensor.numel()} {tensor.dtype} in shape {tensor.array.shape}"


def _overwrite(tensor: Tensor, values: object) -> None:
    tensor.array[...] = xp.asarray(values, device=tensor.array.device)
    increment_version(tensor)


def _reduce_extreme(group: Group, data: NDArray[Any], operation: str) -> None:
    """MPI may skip a NaN, and compare unsigned integers as signed ones."""
    if data.dtype.kind == "f":
        is_nan = np.asarray(np.isnan(data))
        group.reduce(data, operation)
        group.reduce(is_nan, "LOR")
        data[is_nan] = np.nan
    else:
        highest_bit = 1 << (8 * data.itemsize - 1)
        data ^= highest_bit
        group.reduce(data.view(f"i{data.itemsize}"), operation)
        data ^= highest_bit


def barrier() -> None:
    """Returns when every rank has called it. Does not wait for the device."""
    with current_group("barrier").together("barrier"):
        pass


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM) -> None:
    """Overwrites `tensor` with the sum, or another `op`, of every rank's. Outside the graph.

    float16 and bfloat16 are combined in float32. Integers wrap around, and a NaN always wins.
    """
    group, described = current_group("all_reduce"), _described("all_reduce", tensor)
    if not isinstance(op, ReduceOp):
        raise TypeError(f"all_reduce: op must be a ReduceOp, not {op!r}")
    for_numbers, kinds, for_booleans = _OPERATIONS[op]
    dtype = summing_dtype(tensor.dtype)
    if dtype.kind not in kinds:
        raise TypeError(f"all_reduce: {op.name} is not defined for {tensor.dtype}")
    with group.together("all_reduce", f"({op.name}) {described}"):
        share = xp.astype(tensor.array, dtype, copy=False)
        data = xp.asnumpy(share / group.size if op is ReduceOp.AVG else share)
        if op in (ReduceOp.MIN, ReduceOp.MAX) and dtype.kind in "uf":
            _reduce_extreme(group, data, for_numbers)
        else:
            group.reduce(data, for_booleans if dtype.kind == "b" else for_numbers)
    _overwrite(tensor, data)


def broadcast(tensor: Tensor, src: int) -> None:
    """Overwrites `tensor` with that of rank `src`. Outside the graph."""
    group, described = current_group("broadcast"), _described("broadcast", tensor)
    if not 0 <= (src := operator.index(src)) < group.size:
        raise ValueError(f"broadcast: src is {src}, but the ranks are 0 to {group.size - 1}")
    with group.together("broadcast", f"from rank {src} {described}"):
        array = tensor.array
        data = xp.asnumpy(array) if group.rank == src else np.empty(array.shape, array.dtype)
        group.broadcast(data, src)
    if group.rank != src:
        _overwrite(tensor, data)


def all_gather(tensor_list: Sequence[Tensor], tensor: Tensor) -> None:
    """Overwrites each of `tensor_list` with the `tensor` of that rank. Outside the graph."""
    group, described = current_group("all_gather"), _described("all_gather", tensor, False)
    if [_described("all_gather", x) for x in tensor_list] != [described] * group.size:
        raise ValueError(f"all_gather: tensor_list must hold {group.size} tensors {described}")
    with group.together("all_gather", described):
        stacked = group.gather(xp.asnumpy(tensor.array))
    for target, values in zip(tensor_list, stacked, strict=True):
        _overwrite(target, values)
