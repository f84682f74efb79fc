"""What is done with views, in new memory: their copies, and tensors with a view replaced."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from grilly_nn._runtime._layouts import contiguous_format
from grilly_nn._tensor import blocks, shapes, strides
from grilly_nn._tensor.arguments import dim_of
from grilly_nn._tensor.destinations import with_out
from grilly_nn.autograd._primitive import named, ops
from grilly_nn.autograd._rules.helpers import along
from grilly_nn.autograd._rules.indexing import assigned, read_key
from grilly_nn.autograd._tensor import Operation, Tensor


def _copying(view: Callable[..., Any]) -> Callable[..., Any]:
    def function(input: Tensor, *args: Any, **options: Any) -> Any:
        found = view(input, *args, **options)
        if isinstance(found, Tensor):
            return found.clone(memory_format=contiguous_format)
        return tuple(x.clone(memory_format=contiguous_format) for x in found)

    name = view.__name__
    return with_out(named(function, f"{name}_copy", f"`{name}`, in new memory."))


alias_copy = _copying(named(lambda input: input, "alias"))
as_strided_copy = _copying(strides.as_strided)
diagonal_copy = _copying(shapes.diagonal)
expand_copy = _copying(shapes.expand)
narrow_copy: Operation = _copying(shapes.narrow)
permute_copy = _copying(shapes.permute)
select_copy = _copying(shapes.select)
split_with_sizes_copy = _copying(blocks.split_with_sizes)
squeeze_copy = _copying(shapes.squeeze)
t_copy = _copying(shapes.t)
transpose_copy = _copying(shapes.transpose)
unbind_copy = _copying(shapes.unbind)
unfold_copy = _copying(shapes.unfold)
unsqueeze_copy = _copying(shapes.unsqueeze)
view_copy = _copying(shapes.reshape)


def fill(input: Tensor, value: Any) -> Tensor:
    """A tensor like `input`, with `value` in every element."""
    return input.clone().fill_(value)


def _check_fit(name: str, view: Tensor, src: Tensor) -> None:
    if view.shape != src.shape:
        raise RuntimeError(f"{name}: src has shape {src.shape}, but its place {view.shape}")


def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """A copy with `src` in place of that `select`."""
    _check_fit("select_scatter", input.select(dim, index), src)
    return assigned(input, src, key=read_key(along(dim, index)))


@with_out
def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Tensor:
    """A copy with `src` in place of that slice of `dim`."""
    key = read_key(along(dim_of("slice_scatter", dim, input), slice(start, end, step)))
    _check_fit("slice_scatter", input[key], src)
    return assigned(input, src, key=key)


def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    """A copy with `src` in place of that `diagonal`."""
    _check_fit("diagonal_scatter", input.diagonal(offset, dim1, dim2), src)
    steps = ops.arange(src.shape[-1], device=input.array.device)
    key = read_key((..., steps + max(-offset, 0), steps + max(offset, 0)))
    written = assigned(input.movedim((dim1, dim2), (-2, -1)), src, key=key)
    return written.movedim((-2, -1), (dim1, dim2)).contiguous()
