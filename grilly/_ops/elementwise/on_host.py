"""Elementwise operations by NumPy. Large ones make no temporary of the result's size."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._runtime._dtypes import DType

# The temporaries of a block stay in the processor's cache.
BLOCK_ELEMENTS = 1 << 15
# Only the call that a step belongs to knows whether its errors are the user's.
noting_errors = np.errstate(all="call", under="ignore", call=_native.note_errors)


class Loop(Protocol):
    @property
    def inputs(self) -> Sequence[DType]: ...
    @property
    def output(self) -> DType: ...
    @property
    def glsl(self) -> str: ...
    @property
    def numpy(self) -> Callable[..., Any]: ...


def _run_whole(loop: Loop, out: NDArray[Any], operands: Sequence[NDArray[Any]]) -> None:
    inputs = [
        operand if operand.dtype == dtype else operand.astype(dtype)
        for operand, dtype in zip(operands, loop.inputs, strict=True)
    ]
    if isinstance(loop.numpy, np.ufunc) and out.dtype == loop.output:
        loop.numpy(*inputs, out=out, casting="unsafe")
        return
    assert loop.numpy is not None
    result = np.asarray(loop.numpy(*inputs), dtype=loop.output)
    # NumPy's assignment mishandles some overlaps of one axis with unequal strides.
    out[...] = result.copy() if np.may_share_memory(result, out) else result


def _densest_axis(array: NDArray[Any]) -> int | None:
    steps = enumerate(zip(array.strides, array.shape, strict=True))
    moving = [(abs(stride), axis) for axis, (stride, extent) in steps if stride and extent > 1]
    return min(moving)[1] if len(moving) > 1 else None


def _blocks(arrays: Sequence[NDArray[Any]], tiled: bool) -> Iterator[Sequence[NDArray[Any]]]:
    """Matching parts of arrays of one shape: runs of the first one's memory, or else squares."""
    first = arrays[0]
    if first.size <= BLOCK_ELEMENTS:
        yield arrays
        return
    axes = [axis for axis, extent in enumerate(first.shape) if extent > 1]
    axis = max(axes, key=lambda axis: first.shape[axis] if tiled else abs(first.strides[axis]))
    extent = first.shape[axis]
    step = max(extent // 2 if tiled else BLOCK_ELEMENTS * extent // first.size, 1)
    for start in range(0, extent, step):
        key = (*[slice(None)] * axis, slice(start, start + step))
        yield from _blocks([array[key] for array in arrays], tiled)


def _is_disturbed(operand: NDArray[Any], out: NDArray[Any]) -> bool:
    """Whether writing one element of `out` may change another element of the operand."""
    mappings = [(array.ctypes.data, array.strides, array.itemsize) for array in (operand, out)]
    return mappings[0] != mappings[1] and np.may_share_memory(operand, out)


def _is_numpys_choice(loop: Loop, operands: Sequence[NDArray[Any]]) -> bool:
    """Whether a plain call takes this loop. NumPy then casts through small buffers of its own."""
    if not isinstance(loop.numpy, np.ufunc):
        return False
    try:
        chosen = loop.numpy.resolve_dtypes((*[x.dtype for x in operands], None))
    except TypeError:
        return False
    return chosen == (*loop.inputs, loop.output)


def _run_large(loop: Loop, out: NDArray[Any], operands: Sequence[NDArray[Any]]) -> None:
    crossed = len({_densest_axis(array) for array in (out, *operands)} - {None}) > 1
    if not crossed and out.dtype == loop.output:
        if loop.glsl == "x" and loop.inputs[0] == loop.output:
            np.copyto(out, operands[0], casting="unsafe")
            return
        if _is_numpys_choice(loop, operands):
            loop.numpy(*operands, out=out)
            return
    for part, *parts in _blocks([out, *operands], tiled=crossed):
        if crossed:
            # Computing in an operand's order leaves one pass across memory, not one for each.
            result = np.empty_like(parts[0], out.dtype)
            _run_whole(loop, result, parts)
            part[...] = result
        else:
            _run_whole(loop, part, parts)


@noting_errors
def run_loop(loop: Loop, out: NDArray[Any], *operands: NDArray[Any]) -> None:
    """Runs one elementwise operation into `out`, which the operands may overlap."""
    if out.size <= BLOCK_ELEMENTS or any(_is_disturbed(operand, out) for operand in operands):
        _run_whole(loop, out, operands)
    else:
        _run_large(loop, out, [np.broadcast_to(operand, out.shape) for operand in operands])
