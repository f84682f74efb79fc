"""Sorting functions. They wait for nothing.

NaN comes last, the two zeros count as equal, and complex numbers are ordered by their
real and then their imaginary parts, all as in NumPy.
"""

from grilly._native import Array
from grilly._ops.sorting import sort as ops
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import with_axis
from grilly.array._common._order import along_in_order


def refuse_fields(name: str, order: None) -> None:
    if order is not None:
        raise ValueError(f"{name}: order names the fields of records, and this array has none")


def _is_stable(name: str, kind: str | None, order: None, stable: bool | None) -> bool:
    refuse_fields(name, order)
    if kind is not None and str(kind)[:1].lower() not in ("q", "h", "m", "s"):
        raise ValueError(f"{name}: kind is quicksort, heapsort, mergesort or stable, not {kind!r}")
    return stable is None or bool(stable)


@function
def sort(
    a: Operand,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """A sorted copy of `a` along `axis`; with `axis=None`, of `a` flattened.

    In both directions NaNs come last and equal elements keep their order, whatever the `kind`;
    `stable=False` lets the host reorder them.

    >>> sort(asarray([3, 1, 2]), descending=True).tolist()
    [3, 2, 1]
    """
    stable = _is_stable("sort", kind, order, stable)
    x, axis = with_axis("sort", a, axis)
    return along_in_order(lambda x, axis: ops.sort(x, axis, bool(descending), stable), x, axis)


@function
def argsort(
    a: Operand,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """The int64 positions along `axis` that put `a` in the order of `sort`.

    >>> argsort(asarray([3, 1, 3]), descending=True).tolist()
    [0, 2, 1]
    """
    stable = _is_stable("argsort", kind, order, stable)
    a, axis = with_axis("argsort", a if a.ndim else a[None], axis)
    return ops.argsort(a, axis, bool(descending), stable)
