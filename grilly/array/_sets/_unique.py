"""Set functions. They sort, so the unique values come in the order of `sort`.

Each NaN is a value of its own, as the standard asks, and the two zeros are one value.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.indexing.compact import Selection
from grilly._ops.indexing.gather import gather
from grilly._ops.indexing.scatter import scatter
from grilly._ops.scan import scan
from grilly._ops.sorting import search
from grilly._ops.sorting.sort import sort_rows, sorted_values
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike, common_dtype
from grilly.array._common._conversion import as_array, cast
from grilly.array._common._function import function
from grilly.array._sorting._searching import as_compared
from grilly.array._sorting._sorts import comparable, sort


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


def _unique_on_host(data: NDArray[Any], inverse: bool, counts: bool) -> tuple[Any, ...]:
    # Asking for the first positions makes NumPy sort, and sort stably.
    flat = data.reshape(-1)
    unique: Any = np.unique
    _, first, *others = unique(comparable(flat), True, inverse, counts, equal_nan=False)
    return flat[first], first, *others


def _runs_on_host(ordered: NDArray[Any], counts: bool) -> tuple[Any, ...]:
    keys, edges = comparable(ordered), np.ones(ordered.size + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=edges[1:-1])
    values = ordered[edges[:-1]]
    return (values, np.diff(np.flatnonzero(edges))) if counts else (values,)


def _unique_on_device(x: Array, fields: tuple[str, ...]) -> dict[str, Array]:
    flat = _views.reshaped(x, (x.size,))
    ordered, order = sort_rows(flat, False, values=True, positions="inverse_indices" in fields)
    assert ordered is not None
    marks = search.boundaries(ordered)
    if fields == ("values",):
        return {"values": Selection(marks[:-1]).compact(ordered)}
    edges = Selection(marks).offsets((1,))
    starts = edges[:-1]
    found = {"values": gather(ordered, starts)}
    if "counts" in fields:
        found["counts"] = edges[1:] - starts
    if order is not None and "indices" in fields:
        found["indices"] = gather(order, starts)
    if order is not None and "inverse_indices" in fields:
        inverse = found["inverse_indices"] = _views.allocate(x, flat.shape, _dtypes.int64)
        scatter(inverse, range(1), order, scan("add", marks[:-1], 0, _dtypes.int64) - 1)
    return found


def _unique(name: str, x: Array, fields: tuple[str, ...]) -> list[Array]:
    """These fields of `UniqueAllResult`."""
    if x.size == 0:
        found = {field: _views.allocate(x, (0,), _dtypes.int64) for field in fields}
        found["values"] = _views.allocate(x, (0,), x.dtype)
    elif _host.is_large(x.device, x.size) and "inverse_indices" not in fields:
        results = _host.call(_runs_on_host, sort(x, None), "counts" in fields)
        found = dict(zip(fields, results, strict=True))
    elif _host.takes(name, x):
        given = ["values", "indices", *(it for it in fields if it not in ("values", "indices"))]
        results = _host.call(_unique_on_host, x, "inverse_indices" in fields, "counts" in fields)
        found = dict(zip(given, results, strict=True))
    else:
        found = _unique_on_device(x, fields)
    if "inverse_indices" in fields:
        found["inverse_indices"] = _views.reshaped(found["inverse_indices"], x.shape)
    return [found[field] for field in fields]


@function
def unique_all(x: ArrayLike) -> UniqueAllResult:
    """The distinct `values` of `x`, and where and how often they occur. Waits for the device.

    `indices` holds each value's first position in `x` flattened, and `values[inverse_indices]`
    equals `x`.

    >>> [part.tolist() for part in unique_all(asarray([7, 5, 7]))]
    [[5, 7], [1, 0], [1, 0, 1], [1, 2]]
    """
    return UniqueAllResult(*_unique("unique_all", as_array(x), UniqueAllResult._fields))


@function
def unique_counts(x: ArrayLike) -> UniqueCountsResult:
    """The `values` and `counts` of `unique_all`. Waits for the device."""
    return UniqueCountsResult(*_unique("unique_counts", as_array(x), UniqueCountsResult._fields))


@function
def unique_inverse(x: ArrayLike) -> UniqueInverseResult:
    """The `values` and `inverse_indices` of `unique_all`. Waits for the device."""
    return UniqueInverseResult(*_unique("unique_inverse", as_array(x), UniqueInverseResult._fields))


@function
def unique_values(x: ArrayLike) -> Array:
    """A new 1-d array of the distinct values of `x`, sorted. Waits for the device.

    >>> unique_values(asarray([[7, 5], [7, 7]])).tolist()
    [5, 7]
    """
    return _unique("unique_values", as_array(x), ("values",))[0]


def _isin_on_host(data: NDArray[Any], members: NDArray[Any]) -> Any:
    return np.isin(comparable(data), comparable(members))


def _is_member(x: Array, members: Array) -> Array:
    if x.size == 0 or members.size == 0:
        return _native.full(x.device._context, x.shape, _dtypes.bool_, False)
    dtype = common_dtype(x, members)
    if x.dtype.kind in "iu" and members.dtype.kind in "iu" and dtype.kind == "f":
        # No integer dtype holds both, but the values that they share have the same 64 bits.
        x = cast(x, _dtypes.int64)
        return _is_member(x, cast(members, _dtypes.int64)) & (x >= 0)
    members = cast(members, dtype)
    if _host.takes("isin", x, members):
        found: Array = _host.call(_isin_on_host, cast(x, dtype), members)
        return found
    return search.contains(sorted_values(_views.reshaped(members, (members.size,))), x)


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
