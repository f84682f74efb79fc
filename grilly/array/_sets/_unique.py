"""Set functions. They sort, so the unique values come in the order of `sort`.

Each NaN is a value of its own, as the standard asks, and the two zeros are one value.
"""

from typing import NamedTuple

from grilly import _native
from grilly._native import Array
from grilly._ops.indexing.compact import compact, nonzero
from grilly._ops.indexing.gather import gather
from grilly._ops.indexing.scatter import scatter
from grilly._ops.sorting.search import boundaries, contains
from grilly._ops.sorting.sort import argsort, sort
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike, common_dtype
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import flat
from grilly.array._math._cumulative import cumsum
from grilly.array._sorting._searching import as_compared


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _unique(x: Array, fields: tuple[str, ...]) -> list[Array]:
    """These fields of `UniqueAllResult`."""
    if x.size == 0:
        shapes = [x.shape if field == "inverse_indices" else (0,) for field in fields[1:]]
        extras = [_views.allocate(x, shape, _dtypes.int64) for shape in shapes]
        return [_views.allocate(x, (0,), x.dtype), *extras]
    items = flat(x)
    order = argsort(items, 0, False, True) if "inverse_indices" in fields else None
    ordered = sort(items, 0, False, True) if order is None else gather(items, (order,), 0)
    marks = boundaries(ordered)
    if fields == ("values",):
        return [compact(ordered, marks[:-1], 0)]
    (edges,) = nonzero(marks)
    starts = edges[:-1]
    found = {"values": gather(ordered, (starts,), 0)}
    if "counts" in fields:
        found["counts"] = edges[1:] - starts
    if order is not None and "indices" in fields:
        found["indices"] = gather(order, (starts,), 0)
    if order is not None:
        inverse = found["inverse_indices"] = _views.allocate(x, x.shape, _dtypes.int64)
        scatter(flat(inverse), (order,), 0, cumsum(marks[:-1]) - 1)
    return [found[field] for field in fields]


@function
def unique_all(x: Operand) -> UniqueAllResult:
    """The distinct `values` of `x`, and where and how often they occur. Waits for the device.

    `indices` holds each value's first position in `x` flattened, and `values[inverse_indices]`
    equals `x`.

    >>> [part.tolist() for part in unique_all(asarray([7, 5, 7]))]
    [[5, 7], [1, 0], [1, 0, 1], [1, 2]]
    """
    return UniqueAllResult(*_unique(x, UniqueAllResult._fields))


@function
def unique_counts(x: Operand) -> UniqueCountsResult:
    """The `values` and `counts` of `unique_all`. Waits for the device."""
    return UniqueCountsResult(*_unique(x, UniqueCountsResult._fields))


@function
def unique_inverse(x: Operand) -> UniqueInverseResult:
    """The `values` and `inverse_indices` of `unique_all`. Waits for the device."""
    return UniqueInverseResult(*_unique(x, UniqueInverseResult._fields))


@function
def unique_values(x: Operand) -> Array:
    """A new 1-d array of the distinct values of `x`, sorted. Waits for the device.

    >>> unique_values(asarray([[7, 5], [7, 7]])).tolist()
    [5, 7]
    """
    return _unique(x, ("values",))[0]


def _is_member(x: Array, members: Array) -> Array:
    if x.size == 0 or members.size == 0:
        return _native.full(x.device._context, x.shape, _dtypes.bool_, False)
    dtype = common_dtype(x, members)
    if x.dtype.kind in "iu" and members.dtype.kind in "iu" and dtype.kind == "f":
        # No integer dtype holds both, but the values that they share have the same 64 bits.
        x = cast(x, _dtypes.int64)
        return _is_member(x, cast(members, _dtypes.int64)) & (x >= 0)
    return contains(cast(members, dtype), x)


@function
def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """Whether each of `element` equals one of `test_elements`; with `invert`, none.

    The result is a new array with the shape of `element`, and the call does not wait.
    `assume_unique` and `kind` choose among NumPy's algorithms, which all give this result.

    >>> isin(asarray([1, 2, 3]), asarray([3, 1])).tolist()
    [True, False, True]
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: kind must be None, 'sort' or 'table', not {kind!r}")
    found = _is_member(*as_compared("isin", element, test_elements))
    return ~found if invert else found
