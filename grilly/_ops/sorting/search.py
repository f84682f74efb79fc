"""Questions that an array answers once it is in the order of `sort`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.pieces import Work, long_shader
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.sorting.on_host import comparable
from grilly._ops.sorting.sort import sort
from grilly._ops.sorting.sort_keys import keys_of
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide

# What memory delivers for each step of a search, once the first steps have left the cache.
_STEP_BYTES = 32


def _bisect(ordered: Array, x: Array, right: bool, **outputs: Array | None) -> None:
    keys = keys_of(ordered.dtype)
    work = Work(_STEP_BYTES * x.size * ordered.size.bit_length(), "bytes")
    long_shader("sort/search.comp", work, FETCHED=ordered.dtype, **keys.choices).launch_fused(
        workgroups_for(x.size),
        x,
        False,
        sorted=_views.contiguous(ordered),
        extent=ordered.size,
        right=int(right),
        **outputs,
        **keys.arguments,
    )


def _search_rule(ordered: Array, x: Array, right: bool) -> Outline:
    """Where each element of `x`, cast to its dtype, belongs in a vector that is not empty."""
    return Outline(Result(x.shape, _dtypes.int64), x.size)


def _search_on_host(ordered: NDArray[Any], data: NDArray[Any], right: bool) -> Any:
    sought = comparable(data.astype(ordered.dtype, copy=False))
    return comparable(ordered).searchsorted(sought, "right" if right else "left")


def _search_on_device(ordered: Array, x: Array, right: bool) -> Array:
    places = _views.allocate(x, x.shape, _dtypes.int64)
    _bisect(ordered, x, right, places=places, found=None)
    return places


search = primitive("search", _search_rule, host=_search_on_host, device=_search_on_device)


def _contains_rule(members: Array, x: Array) -> Outline:
    """Whether each element of `x`, cast to their dtype, equals one of one or more `members`."""
    return Outline(Result(x.shape, _dtypes.bool_))


def _contains_on_host(members: NDArray[Any], data: NDArray[Any]) -> Any:
    return np.isin(comparable(data.astype(members.dtype, copy=False)), comparable(members))


def _contains_on_device(members: Array, x: Array) -> Array:
    found = _views.allocate(x, x.shape, _dtypes.bool_)
    ordered = sort(_views.reshaped(members, (members.size,)), 0, False, False)
    _bisect(ordered, x, False, places=None, found=found)
    return found


contains = primitive("contains", _contains_rule, host=_contains_on_host, device=_contains_on_device)


def _boundaries_rule(ordered: Array) -> Outline:
    """Marks where each run of equal elements starts, and the end. The vector is not empty."""
    return Outline(Result((ordered.size + 1,), _dtypes.bool_))


def _boundaries_on_host(ordered: NDArray[Any]) -> Any:
    keys, marks = comparable(ordered), np.ones(ordered.size + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=marks[1:-1])
    return marks


def _boundaries_on_device(ordered: Array) -> Array:
    marks = _views.allocate(ordered, (ordered.size + 1,), _dtypes.bool_)
    keys = keys_of(ordered.dtype)
    shader("sort/boundaries.comp", FETCHED=ordered.dtype, **keys.choices).launch(
        workgroups_for(ceiling_divide(marks.size, 4)),
        sorted=_views.contiguous(ordered),
        marks=marks,
        extent=ordered.size,
        **keys.arguments,
    )
    return marks


boundaries = primitive(
    "boundaries", _boundaries_rule, host=_boundaries_on_host, device=_boundaries_on_device
)
