"""Padding and cropping of the last axes."""

import operator
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, namespace as ops
from grilly_nn.autograd._conversion import contiguous
from grilly_nn.functional._operands import as_input

Sides = tuple[tuple[int, int], ...]  # before and after each axis


class _ConstantPad(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, sides: Sides, value: float) -> Tensor:
        ctx.sides = sides
        shape, source, target = [], [], []
        for extent, (before, after) in zip(x.shape, sides, strict=True):
            shape.append(extent + before + after)
            kept = max(extent + min(before, 0) + min(after, 0), 0)
            source.append(slice(max(-before, 0), max(-before, 0) + kept))
            target.append(slice(max(before, 0), max(before, 0) + kept))
        result = xp.full(tuple(shape), value, dtype=x.dtype, device=x.array.device)
        result[tuple(target)] = x.array[tuple(source)]
        return Tensor(result)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        undone = tuple((-before, -after) for before, after in ctx.sides)
        return _ConstantPad.apply(grad, undone, 0), None, None


def _part(x: Tensor, axis: int, start: int, stop: int) -> Tensor:
    return x[(*(slice(None),) * axis, slice(start, stop))]


def _cropped(x: Tensor, axis: int, before: int, after: int) -> Tensor:
    if before >= 0 and after >= 0:
        return x
    return _part(x, axis, max(-before, 0), x.shape[axis] + min(after, 0))


def _margins(x: Tensor, axis: int, before: int, after: int, mode: str) -> tuple[Tensor, Tensor]:
    extent = x.shape[axis]
    most = {"reflect": extent - 1, "circular": extent}.get(mode, before + after if extent else 0)
    if max(before, after) > most:
        raise RuntimeError(
            f"pad: padding ({before}, {after}) is too much for mode {mode!r} on axis {axis}"
            f" of shape {tuple(x.shape)}"
        )
    if mode == "circular":
        return _part(x, axis, extent - before, extent), _part(x, axis, 0, after)
    if mode == "reflect":
        first, last = _part(x, axis, 1, before + 1), _part(x, axis, extent - 1 - after, extent - 1)
        return first.flip(axis), last.flip(axis)
    leading, trailing = x.shape[:axis], x.shape[axis + 1 :]
    return (
        _part(x, axis, 0, 1).expand((*leading, before, *trailing)),
        _part(x, axis, extent - 1, extent).expand((*leading, after, *trailing)),
    )


def _pad_axis(x: Tensor, axis: int, before: int, after: int, mode: str) -> Tensor:
    # As in PyTorch, a circle closes round what cropping leaves, while a mirror sees everything.
    if mode == "circular":
        x = _cropped(x, axis, before, after)
    first, last = _margins(x, axis, max(before, 0), max(after, 0), mode)
    joined: Tensor = ops.concat([first, x, last], axis=axis)
    return joined if mode == "circular" else _cropped(joined, axis, before, after)


def pad(
    input: Any, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    """A copy with margins: `pad` holds the counts before and after each axis, from the last.

    `mode` is "constant", "reflect", "replicate" or "circular". A negative count crops.
    """
    x, counts = as_input(input), [operator.index(count) for count in pad]
    if len(counts) % 2 or len(counts) > 2 * x.ndim:
        raise RuntimeError(f"pad: needs two counts for each of at most {x.ndim} axes, not {pad}")
    first_axis = x.ndim - len(counts) // 2
    sides = ((0, 0),) * first_axis + tuple(zip(counts[::2], counts[1::2], strict=True))[::-1]
    if any(extent + sum(pair) < 0 for extent, pair in zip(x.shape, sides, strict=True)):
        raise RuntimeError(f"pad: {pad} crops more than shape {tuple(x.shape)} has")
    if mode == "constant":
        result: Tensor = _ConstantPad.apply(x, sides, value or 0)
        return result
    if mode not in ("reflect", "replicate", "circular"):
        raise NotImplementedError(f"pad: unrecognised padding mode {mode!r}")
    if value:
        raise RuntimeError(f"pad: mode {mode!r} takes no value")
    for axis in range(first_axis, x.ndim):
        x = _pad_axis(x, axis, *sides[axis], mode)
    return contiguous(x)
