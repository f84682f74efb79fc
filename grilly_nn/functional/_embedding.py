"""Looking up rows by their indices."""

import operator
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor, increment_version
from grilly_nn.autograd._primitive import primitive
from grilly_nn.autograd._tensor import Operation
from grilly_nn.functional._operands import computing_dtype, from_the_start


def _row_sums(values: xp.ndarray, indices: xp.ndarray, rows: int) -> xp.ndarray:
    wide = computing_dtype(values.dtype)
    sums = xp.zeros((rows, values.shape[-1]), dtype=wide, device=values.device)
    xp.add.at(sums, indices, xp.astype(values, wide, copy=False))
    return xp.astype(sums, values.dtype, copy=False)


def _rows(table: xp.ndarray, indices: xp.ndarray) -> xp.ndarray:
    return xp.reshape(
        xp.take(table, xp.reshape(indices, (-1,)), axis=0), (*indices.shape, table.shape[1])
    )


def _table_gradient(
    g: Tensor, y: Tensor, shape: tuple[int, ...], padding: int | None, by_frequency: bool
) -> Tensor:
    sums = _summed(g, y, rows=shape[0])
    if padding is not None:
        sums[padding] = 0
    if by_frequency:
        ones = xp.ones((*y.shape, 1), dtype=xp.int32, device=y.array.device)
        return sums / Tensor(xp.maximum(_row_sums(ones, y.array, shape[0]), 1))
    return sums


_looked_up: Operation = primitive(
    "embedding", lambda table, indices, **_: _rows(table, indices), _table_gradient, None
)
_summed: Operation = primitive(
    "embedding_sum",
    _row_sums,
    lambda g, y: _looked_up(g, y, padding=None, by_frequency=False),
    None,
)


def padding_row(padding_idx: int | None, rows: int) -> int | None:
    """The index counted from the start."""
    if padding_idx is None:
        return None
    if not -rows <= operator.index(padding_idx) < rows:
        raise ValueError(f"embedding: padding_idx {padding_idx} is not one of {rows} rows")
    return padding_idx % rows


def refuse_sparse(sparse: bool) -> None:
    if sparse:
        raise NotImplementedError("embedding: there are no sparse gradients; use sparse=False")


def _limit_norms(weight: Tensor, indices: xp.ndarray, max_norm: float, norm_type: float) -> None:
    rows = xp.astype(_rows(weight.array, indices), computing_dtype(weight.dtype), copy=False)
    norms = xp.linalg.vector_norm(rows, axis=-1, keepdims=True, ord=norm_type)
    # A repeated index writes the same row again, so the order of the writes is of no matter.
    weight.array[indices] = xp.where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)
    increment_version(weight)


def embedding(
    input: Any,
    weight: Any,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The rows of `weight` at these indices. The gradient is the same on every run.

    Row `padding_idx` gets no gradient. `max_norm` first shortens, in place, the chosen rows that
    are longer. An index that is negative or too large raises IndexError, at the latest when the
    result is read.
    """
    refuse_sparse(sparse)
    weight = as_tensor(weight)
    given = as_operand(input, weight)
    if weight.ndim != 2:
        raise RuntimeError(f"embedding: the weight must be 2D, not of shape {weight.shape}")
    if given.dtype.kind not in "iu":
        raise RuntimeError(f"embedding: the indices must be integers, not {given.dtype}")
    padding = padding_row(padding_idx, weight.shape[0])
    indices = from_the_start(xp.asarray(given.array, device=weight.array.device), weight.shape[0])
    if max_norm is not None:
        _limit_norms(weight, indices, max_norm, norm_type)
    return _looked_up(weight, Tensor(indices), padding=padding, by_frequency=scale_grad_by_freq)


def one_hot(tensor: Any, num_classes: int = -1) -> Tensor:
    """int64 zeros with a new last axis, which has a one at each index.

    Without `num_classes` it waits for the device, to find the largest index. An index that is
    negative or too large raises IndexError, at the latest when the result is read.
    """
    indices = as_tensor(tensor).array
    if indices.dtype.kind not in "iu":
        raise RuntimeError(f"one_hot: the indices must be integers, not {indices.dtype}")
    if num_classes == -1:
        if indices.size == 0:
            raise RuntimeError("one_hot: num_classes is needed for an empty tensor")
        num_classes = max(int(Tensor(indices).max()) + 1, 1)
    if num_classes < 1:
        raise RuntimeError(f"one_hot: num_classes must be positive, not {num_classes}")
    classes = xp.arange(num_classes, device=indices.device)
    # Looking the indices up checks them on the device.
    checked = _rows(classes[:, None], from_the_start(indices, num_classes))
    return Tensor(xp.astype(checked == classes, xp.int64))
