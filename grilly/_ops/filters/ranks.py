"""The element of a given rank in each window."""

import functools
import math
from typing import Any

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.constants import constant
from grilly._ops.filters.edges import Edges, by_scipy, padded
from grilly._ops.filters.taps import WORK_OF_TAP, walk_of_places
from grilly._ops.pieces import Work, long_shader
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.scan import scan_on_device
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import next_power_of_two
from grilly._runtime._dtypes import DType

# A window that is not one run of elements is searched by a loop, which this bounds.
MOST_TAPS = 1 << 16
_TAPS_IN_LAUNCH = 1 << 17
# Windows of up to so many taps are sorted in registers, if those suffice.
_CAPACITIES, _CAPACITIES_IN_SOFTWARE = (9, 16, 25, 27, 36, 49, 64, 81), (9, 25)
# A level for each bit of the keys costs as much as searching this many more taps.
_TAPS_FOR_LEVEL = 4


def _key_dtype(dtype: DType) -> DType:
    return np.dtype(f"u{dtype.itemsize}")


def _key_arguments(dtype: DType) -> dict[str, int]:
    """Those of shaders/filters/keys.glsl."""
    sign = 1 << (8 * dtype.itemsize - 1)
    if dtype.kind == "f":
        return {
            "flip": sign,
            "negative_flip": 2 * sign - 1,
            "turn": (1 << np.finfo(dtype).nmant) - 1,
        }
    flip = sign if dtype.kind == "i" else 0
    return {"flip": flip, "negative_flip": flip, "turn": 0}


@functools.cache
def _network(count: int) -> str:
    """Batcher's merge exchange, as in Knuth's algorithm 5.2.2 M."""
    pairs = []
    stride = top = next_power_of_two(count) // 2
    while stride:
        reach, side, distance = top, 0, stride
        while distance:
            pairs += [(at, at + distance) for at in range(count - distance) if at & stride == side]
            reach, side, distance = reach // 2, stride, reach - stride
        stride //= 2
    return " ".join(f"ORDER({low}, {high})" for low, high in pairs)


def _by_network(
    x: Array, shape: tuple[int, ...], offsets: NDArray[Any], rank: int, capacity: int
) -> Array:
    result, walk = _views.allocate(x, shape, x.dtype), walk_of_places(x, shape)
    long_shader(
        "filters/rank_network.comp",
        Work(result.size * capacity * 4 * WORK_OF_TAP, "float32"),
        KEY=_key_dtype(x.dtype),
        CAPACITY=capacity,
        NETWORK=_network(capacity),
        IS_FULL_MEDIAN=(offsets.size, rank) == (capacity, capacity // 2),
        RANK=len(walk["places"]),
    ).launch(
        workgroups_for(result.size),
        x=x,
        result=result,
        count=result.size,
        taps=offsets.size,
        rank=rank,
        offsets=offsets.tolist() + [0] * (capacity - offsets.size),
        **walk,
        **_key_arguments(x.dtype),
    )
    return result


def _by_search(x: Array, shape: tuple[int, ...], offsets: NDArray[Any], rank: int) -> Array:
    walk, count, bits = walk_of_places(x, shape), math.prod(shape), 8 * x.itemsize
    passes = min(_TAPS_IN_LAUNCH // offsets.size, bits)
    kernel = long_shader(
        "filters/rank_search.comp",
        Work(count * offsets.size * passes * WORK_OF_TAP, "float32"),
        KEY=_key_dtype(x.dtype),
        RANK=len(walk["places"]),
    )
    table, lows, highs = constant(offsets, x.device), None, None
    for done in range(0, bits, passes):
        earlier = {"earlier_lows": lows, "earlier_highs": highs}
        lows = _views.allocate(x, shape, x.dtype)
        highs = _views.allocate(x, shape, x.dtype) if done + passes < bits else None
        kernel.launch(
            workgroups_for(count),
            x=x,
            offsets=table,
            result=lows,
            highs=highs,
            count=count,
            taps=offsets.size,
            rank=rank,
            passes=passes,
            **earlier,
            **walk,
            **_key_arguments(x.dtype),
        )
    assert lows is not None
    return lows


def _by_levels(x: Array, axis: int, size: int, rank: int) -> Array:
    """For a run along one axis, at a cost that does not grow with its size."""
    order = [at for at in range(x.ndim) if at != axis] + [axis]
    keys = _views.contiguous(_views.permuted(x, order))
    index, bits = _dtypes.int32 if x.size < 2**31 else _dtypes.int64, 8 * x.itemsize
    state = {name: _views.allocate(x, (x.size,), index) for name in ("lows", "highs", "ranks")}
    found, zeros = _views.allocate(x, keys.shape, x.dtype), None
    for bit in range(bits, -1, -1):
        moved = _views.allocate(x, (x.size,), x.dtype)
        is_zero = _views.allocate(x, (x.size,), _dtypes.bool_)
        shader(
            "filters/rank_level.comp",
            KEY=_key_dtype(x.dtype),
            I=index,
            FLAG=_dtypes.bool_,
            IS_FIRST=int(zeros is None),
        ).launch(
            workgroups_for(x.size),
            keys=keys,
            zeros=zeros,
            moved=moved,
            next_is_zero=is_zero,
            found=found,
            count=x.size,
            size=size,
            rank=rank,
            bit=bit,
            **state,
            **_key_arguments(x.dtype),
        )
        keys, zeros = moved, scan_on_device("add", is_zero, 0, index, True) if bit else None
    fitting = found[..., : x.shape[axis] - size + 1]
    return _views.permuted(fitting, [order.index(at) for at in range(x.ndim)])


def is_run(window: tuple[int, ...], footprint: NDArray[Any] | None) -> bool:
    return footprint is None and max(window) == math.prod(window)


def _rule(x: Array, footprint: NDArray[Any] | None, edges: Edges, rank: int) -> Outline:
    """`rank` counts from the least. NaN is the largest, on a device.

    The window of `edges` is all used if there is no footprint. The fill has
    a value of the dtype of `x`.
    """
    return Outline(Result(x.shape, x.dtype), x.size * math.prod(edges.window))


def _on_host(data: NDArray[Any], footprint: NDArray[Any] | None, edges: Edges, rank: int) -> Any:
    if footprint is not None and data.ndim == 1:
        # SciPy 1.18 takes a vector's footprint for a full one.
        flat = edges._replace(margins=((0, 0), *edges.margins))
        return _on_host(data[None], footprint[None], flat, rank)[0]
    window = {"size": edges.window} if footprint is None else {"footprint": footprint}
    return by_scipy(scipy.ndimage.rank_filter, data, edges, rank=rank, **window)


def _on_device(x: Array, footprint: NDArray[Any] | None, edges: Edges, rank: int) -> Array:
    window, whole = edges.window, padded(x, edges)
    taps = math.prod(window) if footprint is None else int(np.count_nonzero(footprint))
    most = x.device._traits.sum_registers * 4 // max(x.itemsize, 4)
    for capacity in _CAPACITIES_IN_SOFTWARE if x.device.kind == "software" else _CAPACITIES:
        if taps <= capacity <= most:
            return _by_network(whole, x.shape, _offsets(whole, window, footprint), rank, capacity)
    if is_run(window, footprint) and taps > _TAPS_FOR_LEVEL * 8 * x.itemsize:
        return _by_levels(whole, window.index(taps), taps, rank)
    return _by_search(whole, x.shape, _offsets(whole, window, footprint), rank)


def _offsets(x: Array, window: tuple[int, ...], footprint: NDArray[Any] | None) -> NDArray[Any]:
    taps = np.argwhere(np.ones(window, bool) if footprint is None else footprint)
    return taps @ np.array(x._strides, np.int64)


rank_under = primitive("rank_under", _rule, host=_on_host, device=_on_device)
