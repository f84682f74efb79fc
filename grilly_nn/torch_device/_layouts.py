"""The strides that PyTorch gives a result, on which a program's `view` may depend."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

Shape = tuple[int, ...]
# Axes, from the one with the longest stride to the one with the shortest. None is C order.
Order = tuple[int, ...] | None

_FORMATS = {
    torch.contiguous_format: None,
    torch.channels_last: (0, 2, 3, 1),
    torch.channels_last_3d: (0, 2, 3, 4, 1),
}


@functools.lru_cache(maxsize=4096)
def strides_in(order: Order, shape: Shape) -> Shape:
    if order is not None and len(order) != len(shape):
        raise RuntimeError(f"the memory format needs {len(order)} dimensions, not shape {shape}")
    strides, step = [0] * len(shape), 1
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis] = step
        step *= max(shape[axis], 1)
    return tuple(strides)


def order_of(strides: Sequence[int]) -> Shape:
    return tuple(sorted(range(len(strides)), key=lambda axis: -strides[axis]))


def differ(shape: Shape, strides: Shape, others: Shape) -> bool:
    """Whether the two sets of strides put some element in different places."""
    return any(n > 1 and a != b for n, a, b in zip(shape, strides, others, strict=True))


def span_of(shape: Sequence[int], strides: Sequence[int], offset: int = 0) -> int:
    """How many elements a storage needs for this view."""
    if 0 in shape:
        return 0
    return offset + 1 + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))


@functools.lru_cache(maxsize=4096)
def _shared_order(shape: Shape, operands: tuple[tuple[Shape, Shape], ...]) -> Order:
    """The first operand that is not broadcast along two axes says which of them is the inner."""
    rows = [
        [0] * (len(shape) - len(own))
        + [step if n == full else 0 for n, step, full in zip(own, steps, ends, strict=False)]
        for own, steps in operands
        for ends in [shape[len(shape) - len(own) :]]
    ]

    def is_outside(first: int, second: int) -> bool | None:
        for row in rows:
            if row[first] and row[second]:
                if row[first] != row[second]:
                    return row[first] > row[second]
                if shape[first] > shape[second]:
                    return True
        return None

    inner_first = list(reversed(range(len(shape))))
    for start in range(1, len(shape)):
        moving = start
        for at in reversed(range(start)):
            verdict = is_outside(inner_first[at], inner_first[moving])
            if verdict is False:
                break
            if verdict:
                inner_first[at], inner_first[moving] = inner_first[moving], inner_first[at]
                moving = at
    return tuple(reversed(inner_first))


def elementwise_order(shape: Shape, arguments: Sequence[Any], memory_format: Any = None) -> Order:
    if memory_format in _FORMATS:
        return _FORMATS[memory_format]
    for x in arguments:
        if isinstance(x, torch.Tensor) and not x.is_contiguous():
            tensors = [it for it in arguments if isinstance(it, torch.Tensor)]
            return _shared_order(shape, tuple([(it.shape, it.stride()) for it in tensors]))
    return None
