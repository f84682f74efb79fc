"""NumPy's ways to join arrays. Each gives a new array, and none waits for the device."""

from collections.abc import Callable, Sequence
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, DTypeLike, common_dtype
from grilly.array._common._conversion import PYTHON_NUMBERS, as_array, as_arrays, cast
from grilly.array._common._deprecations import deprecated
from grilly.array._common._function import function, with_shortcut
from grilly.array._common._operands import with_ndim
from grilly.array._manipulation._joining import concat


def _each(arrays: Sequence[ArrayLike], widen: Callable[[Array], Array]) -> Any:
    results = tuple([widen(as_array(x)) for x in arrays])
    return results[0] if len(results) == 1 else results


def _with_depth(x: Array) -> Array:
    return x if x.ndim >= 3 else with_ndim(x, 2)[..., None]


@function
def atleast_1d(*arys: ArrayLike) -> Any:
    """Each array, or a view of it, with at least one axis. Several come back as a tuple."""
    return _each(arys, lambda x: with_ndim(x, 1))


@function
def atleast_2d(*arys: ArrayLike) -> Any:
    """As `atleast_1d`, with at least two axes. A vector becomes a row."""
    return _each(arys, lambda x: with_ndim(x, 2))


@function
def atleast_3d(*arys: ArrayLike) -> Any:
    """As `atleast_1d`, with at least three axes: (n,) becomes (1, n, 1), and (m, n) (m, n, 1)."""
    return _each(arys, _with_depth)


def _operands(name: str, given: Any) -> list[Array]:
    if not hasattr(given, "__getitem__"):
        raise TypeError(f"{name}: needs a sequence of arrays, not {type(given).__name__}")
    if len(given) == 0:
        raise ValueError(f"{name}: needs at least one array")
    return as_arrays(name, *given)


@with_shortcut(_native.small_hstack)
@function
def hstack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> Array:
    """The arrays joined along their second axis, or vectors end to end."""
    arrays = [with_ndim(x, 1) for x in _operands("hstack", tup)]
    return concat(arrays, 0 if arrays[0].ndim == 1 else 1, dtype=dtype, casting=casting)


@with_shortcut(_native.small_vstack)
@function
def vstack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> Array:
    """The arrays joined along their first axis. A vector is a row.

    >>> vstack([[1, 2], [3, 4]]).shape
    (2, 2)
    """
    return concat([with_ndim(x, 2) for x in _operands("vstack", tup)], dtype=dtype, casting=casting)


row_stack = vstack


@function
def dstack(tup: Sequence[ArrayLike]) -> Array:
    """The arrays joined along their third axis, after `atleast_3d`."""
    return concat([_with_depth(x) for x in _operands("dstack", tup)], 2)


@function
def column_stack(tup: Sequence[ArrayLike]) -> Array:
    """The arrays joined along their second axis. A vector is a column."""
    arrays = _operands("column_stack", tup)
    return concat([x if x.ndim > 1 else with_ndim(x, 1)[:, None] for x in arrays], 1)


@function
def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """A new array of `arr` followed by `values` along `axis`; by default, both flattened."""
    arrays = as_arrays("append", arr, values)
    joined = concat(arrays, axis)
    if not PYTHON_NUMBERS.intersection(map(type, (arr, values))):
        return joined
    kinds = [
        type(given) if type(given) in PYTHON_NUMBERS else x.dtype
        for given, x in zip((arr, values), arrays, strict=True)
    ]
    adapted = _dtypes.promote(kinds)
    if _dtypes.defaulted(adapted, [joined.dtype]) != joined.dtype:
        # Warning filters go by the start of NumPy's message.
        deprecated(
            "2.6",
            f"np.append converted Python numeric scalars to arrays, producing dtype {joined.dtype}."
            f" A later NumPy will use dtype {adapted}, which may round values differently, as"
            f" np.concatenate does with axis=None; dtype='{joined.dtype}' there keeps this result",
            FutureWarning,
        )
    return joined


def _collect_blocks(nested: Any, found: list[Any]) -> int:
    """Adds the innermost items to `found`, and gives the depth of the lists."""
    if isinstance(nested, tuple):
        raise TypeError("block: only lists can arrange blocks, not tuples")
    if not isinstance(nested, list):
        found.append(nested)
        return 0
    depths = {_collect_blocks(item, found) for item in nested}
    if len(depths) != 1:
        raise ValueError(f"block: {'the lists differ in depth' if depths else 'a list is empty'}")
    return depths.pop() + 1


@function
def block(arrays: Any) -> Array:
    """An array assembled from nested lists. The innermost lists join along the last axis.

    >>> block([[eye(2), zeros((2, 1))], [ones(3)]]).shape
    (3, 3)
    """
    found: list[Any] = []
    depth = _collect_blocks(arrays, found)
    blocks = as_arrays("block", *found)
    if depth == 0:
        return blocks[0].copy()
    ndim, dtype = max(depth, *(x.ndim for x in blocks)), common_dtype(*blocks)
    remaining = iter(blocks)

    def assemble(nested: Any, axis: int) -> Array:
        if axis == 0:
            return with_ndim(cast(next(remaining), dtype), ndim)
        return concat([assemble(item, axis + 1) for item in nested], axis)

    return assemble(arrays, -depth)
