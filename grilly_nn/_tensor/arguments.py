"""PyTorch's ways of spelling arguments."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from grilly_nn.autograd._rules.helpers import checked_axis
from grilly_nn.autograd._tensor import Tensor

Aliased = TypeVar("Aliased", bound=Callable[..., Any])
_NUMPYS_NAMES = {"axis": "dim", "keepdims": "keepdim"}


def extents_of(given: Sequence[Any]) -> tuple[int, ...]:
    """Integers that were given one by one, or as one sequence."""
    if len(given) == 1 and (type(given[0]) is tuple or isinstance(given[0], Sequence)):
        given = given[0]
    return tuple(map(operator.index, given))


def dim_of(name: str, dim: int, x: Tensor) -> int:
    """The dimension counted from the start. A 0-d tensor is taken to have one."""
    return checked_axis(name, dim, x.array.ndim or 1)


def dims_of(name: str, dim: Any, x: Tensor) -> tuple[int, ...] | None:
    """The axes to reduce; None for all of them."""
    if dim is None:
        return None
    dims = tuple(dim_of(name, one, x) for one in (dim if isinstance(dim, Sequence) else (dim,)))
    if len(dims) > 1 and len(set(dims)) < len(dims):
        raise ValueError(f"{name}: a dimension is repeated in {tuple(dim)}")
    return dims if dims and x.ndim else None


def numpy_names(function: Aliased) -> Aliased:
    """Lets `axis` and `keepdims` stand for `dim` and `keepdim`."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        for theirs, ours in _NUMPYS_NAMES.items() if kwargs else ():
            if theirs in kwargs and ours not in kwargs:
                kwargs[ours] = kwargs.pop(theirs)
        return function(*args, **kwargs)

    return cast(Aliased, call)


def extent_of(name: str, dim: int, x: Tensor) -> int:
    """The size of a dimension. A 0-d tensor is taken to have one of one element."""
    return (x.array.shape or (1,))[dim_of(name, dim, x)]


def lifted(x: Tensor) -> Tensor:
    """A 0-d tensor as a vector; any other as it is."""
    return x if x.array.ndim else x[None]
