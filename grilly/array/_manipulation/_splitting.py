"""Splitting an array into views. Only cuts that are on the device wait for it."""

import itertools
import operator
from typing import Any

from grilly._native import Array
from grilly.array._common._arguments import ArrayLike, axis_of, check_steps
from grilly.array._common._conversion import as_array
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import along


def _split(name: str, x: Array, given: Any, axis: int, evenly: bool = True) -> list[Array]:
    axis = axis_of(name, axis, x.ndim)
    check_steps(name, "the number of cuts", operator.length_hint(given))
    cuts = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(cuts, int | float):
        if evenly and x.shape[axis] % cuts:
            raise ValueError(f"{name}: {x.shape[axis]} has no equal division into {cuts} sections")
        if (sections := int(cuts)) <= 0:
            raise ValueError(f"{name}: the number of sections, {cuts}, must be larger than 0")
        check_steps(name, "the number of sections", sections)
        each, longer = divmod(x.shape[axis], sections)
        cuts = [at * each + min(at, longer) for at in range(1, sections)]
    return [x[along(axis, slice(*ends))] for ends in itertools.pairwise([0, *cuts, None])]


def _with_at_least(name: str, given: ArrayLike, ndim: int) -> Array:
    x = as_array(given)
    if x.ndim < ndim:
        raise ValueError(f"{name}: needs {ndim} or more dimensions, not shape {x.shape}")
    return x


@function
def split(ary: Operand, indices_or_sections: ArrayLike, axis: int = 0) -> list[Array]:
    """Views of this many equal sections along `axis`, or of those between these indices.

    >>> [part.tolist() for part in split(arange(4), [1])]
    [[0], [1, 2, 3]]
    """
    return _split("split", ary, indices_or_sections, axis)


@function
def array_split(ary: Operand, indices_or_sections: ArrayLike, axis: int = 0) -> list[Array]:
    """As `split`, but the first sections may be longer than the others by one."""
    return _split("array_split", ary, indices_or_sections, axis, evenly=False)


@function
def hsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """`split` along the second axis, or the only one."""
    x = _with_at_least("hsplit", ary, 1)
    return _split("hsplit", x, indices_or_sections, int(x.ndim > 1))


@function
def vsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """`split` along the first of two or more axes."""
    return _split("vsplit", _with_at_least("vsplit", ary, 2), indices_or_sections, 0)


@function
def dsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """`split` along the third axis."""
    return _split("dsplit", _with_at_least("dsplit", ary, 3), indices_or_sections, 2)
