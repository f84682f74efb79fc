"""Binary erosion and dilation. A device packs the rows into bits for all of the iterations."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from grilly._compiler.glsl_types import conversion
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.pieces import UNTILED_WORK, Work, long_shader
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide

_ALL_BITS = 2**32 - 1
_LEAST_RANK = 3
# This bounds an invocation's loop.
_TAPS_IN_LAUNCH = 1 << 14
# More iterations than this go in rounds, after each of which the host asks whether it can stop.
_MOST_UNWATCHED = 256
_FIRST_ROUND = 8


class Erosion(NamedTuple):
    before: tuple[int, ...]  # so much of the structure lies ahead of its result
    border: bool
    inverts: bool  # which makes it a dilation by the mirrored structure
    iterations: int  # or 0, to go on until nothing changes


def _rule(x: Array, structure: Array, mask: Array | None, erosion: Erosion) -> Outline:
    """Whether all under the structure is nonzero. Only elements that are set in `mask` change.

    The arrays have one or more axes, and as many.
    """
    steps = x.size * ((structure.size + 7) // 8) * min(max(erosion.iterations, 1), 16)
    return Outline(Result(x.shape, _dtypes.bool_), steps)


def _until_steady(advance: Callable[[Any, int], Any], differ: Any, state: Any, most: int) -> Any:
    """After `most` iterations, or with 0 for that, after the last one that changes anything."""
    done, length = 0, _FIRST_ROUND
    while not most or most - done > _MOST_UNWATCHED:
        earlier, last = state, advance(state, length - 1)
        state, done = advance(last, 1), done + length
        if not differ(state, last):
            return state
        if not differ(state, earlier):
            if not most:
                raise RuntimeError("the result never stops changing; give a number of iterations")
            done += (most - done) // length * length
        length = min(2 * length, _MOST_UNWATCHED)
    return advance(state, most - done) if most > done else state


def _on_host(
    data: NDArray[Any], structure: NDArray[Any], mask: NDArray[Any] | None, erosion: Erosion
) -> Any:
    structure, mask = structure != 0, None if mask is None else mask != 0
    origin = [at - width // 2 for at, width in zip(erosion.before, structure.shape, strict=True)]
    # SciPy's quick way, which follows the changes, can write outside a small array.
    is_quick = structure[erosion.before] and np.all(np.less(structure.shape, data.shape))

    def advance(state: NDArray[Any], count: int) -> Any:
        border = int(erosion.border != erosion.inverts)
        return scipy.ndimage.binary_erosion(
            state, structure, count, mask, None, border, origin, not is_quick
        )

    start = (data != 0) != erosion.inverts
    if structure[erosion.before]:
        result = advance(start, min(erosion.iterations, data.size))
    else:
        result = _until_steady(advance, lambda a, b: (a != b).any(), start, erosion.iterations)
    return result != erosion.inverts


def _packed(x: Array) -> Array:
    width = x.shape[-1]
    bits = _views.allocate(x, (*x.shape[:-1], ceiling_divide(width, 32)), _dtypes.uint32)
    shader("filters/pack.comp", FETCHED=_dtypes.bool_).launch_fused(
        workgroups_for(bits.size),
        x,
        width % 4 == 0,
        result=bits,
        count=bits.size,
        width=width,
        words=bits.shape[-1],
    )
    return bits


def _unpacked(bits: Array, shape: tuple[int, ...]) -> Array:
    result = _views.allocate(bits, shape, _dtypes.bool_)
    shader("filters/unpack.comp", FLAG=_dtypes.bool_).launch(
        workgroups_for(ceiling_divide(result.size, 4)),
        bits=bits,
        result=result,
        count=result.size,
        words=bits.shape[-1],
        width=shape[-1],
    )
    return result


def _differ(a: Array, b: Array) -> bool:
    return bool(reduce("logical_or", a != b, tuple(range(a.ndim)), False, _dtypes.bool_))


def _on_device(x: Array, structure: Array, mask: Array | None, erosion: Erosion) -> Array:
    start, changing = _packed(x), None if mask is None else _packed(mask)
    missing = max(_LEAST_RANK - x.ndim, 0)
    kernel = long_shader(
        "filters/erode.comp",
        Work(start.size * min(structure.size, _TAPS_IN_LAUNCH) * 2 * UNTILED_WORK, "float32"),
        W=structure.dtype,
        IS_SET=conversion("value", structure.dtype, _dtypes.bool_),
        RANK=missing + x.ndim,
    ).preset(
        count=start.size,
        flip=_ALL_BITS * erosion.inverts,
        border=_ALL_BITS * erosion.border,
        last_bits=_ALL_BITS >> (-x.shape[-1] % 32),
        extents=[1] * missing + list(start.shape),
        window=[1] * missing + list(structure.shape),
        before=[0] * missing + list(erosion.before),
        structure_strides=[0] * missing + list(structure._strides),
    )

    def advance(bits: Array, count: int) -> Array:
        for _ in range(count):
            source = bits
            for first_tap in range(0, structure.size, _TAPS_IN_LAUNCH):
                earlier, bits = bits, _views.allocate(x, bits.shape, bits.dtype)
                kernel.launch(
                    workgroups_for(bits.size),
                    x=source,
                    structure=structure,
                    mask=changing,
                    earlier=earlier,
                    result=bits,
                    first_tap=first_tap,
                    end_tap=min(first_tap + _TAPS_IN_LAUNCH, structure.size),
                )
        return bits

    return _unpacked(_until_steady(advance, _differ, start, erosion.iterations), x.shape)


erode = primitive("erode", _rule, host=_on_host, device=_on_device)
