"""Einstein summation, as views, reductions and batched matrix products."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.product.product import sum_of_products
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, as_dtype, can_cast, computing_dtype
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import DTypeLike, common_dtype
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._deprecations import deprecated
from grilly.array._common._function import function
from grilly.array._common._operands import check_casting
from grilly.array._common._out import deliver
from grilly.array._common._reduction import reduce
from grilly.array._products._matmul import multiply
from grilly.array._products._order import plan, read_strategy
from grilly.array._products._subscripts import split_arguments


class _Term(NamedTuple):
    """An array with a distinct label for each axis. No axis has extent one, so none broadcasts."""

    array: Array
    labels: str


def _labelled(x: Array, labels: str) -> _Term:
    """A view along the diagonal of any axes that share a label."""
    if 1 not in x.shape and len(set(labels)) == len(labels):
        return _Term(x, labels)
    axes: dict[str, tuple[int, int]] = {}
    for label, extent, stride in zip(labels, x.shape, x._strides, strict=True):
        if extent != 1:
            axes[label] = extent, stride + axes.get(label, (0, 0))[1]
    shape, strides = ([axis[part] for axis in axes.values()] for part in (0, 1))
    return _Term(_native.view(x, shape, strides), "".join(axes))


def _arranged(term: _Term, labels: str) -> Array:
    """A view with these axes. Those that the term lacks have extent one."""
    x = term.array
    if labels == term.labels:
        return x
    shape, strides = (*x.shape, 1), (*x._strides, 0)
    places = [term.labels.find(label) for label in labels]
    return _native.view(x, [shape[at] for at in places], [strides[at] for at in places])


def _summed(term: _Term, kept: str) -> _Term:
    x = term.array
    axes = tuple([axis for axis, label in enumerate(term.labels) if label not in kept])
    if not axes:
        return term
    operation = "logical_or" if x.dtype == _dtypes.bool_ else "add"
    labels = "".join([label for label in term.labels if label in kept])
    return _Term(reduce("einsum", operation, x, axes, False, computing_dtype(x.dtype)), labels)


def _contracted_at_once(terms: Sequence[_Term], kept: str) -> _Term:
    """The products are pending, so the sum absorbs them and they take no memory."""
    if len(terms) == 1:
        return _summed(terms[0], kept)
    largest_first = sorted(terms, key=lambda term: -term.array.size)
    labels = "".join(dict.fromkeys("".join([term.labels for term in largest_first])))
    if set(labels) <= set(kept):
        labels = "".join([label for label in kept if label in labels])
    factors = [cast(_arranged(term, labels), computing_dtype(term.array.dtype)) for term in terms]
    product = functools.reduce(operator.mul, factors)
    return _summed(_Term(product, labels), kept)


def _as_matrices(term: _Term, batch: str, rows: str, columns: str) -> Array:
    x = _arranged(term, batch + rows + columns)
    if len(rows) == len(columns) == 1:
        return x
    shape, first, last = x.shape, len(batch), len(batch + rows)
    return _views.reshaped(
        x, (*shape[:first], math.prod(shape[first:last]), math.prod(shape[last:]))
    )


def _contracted_pair(left: _Term, right: _Term, kept: str) -> _Term:
    left, right = _summed(left, kept + right.labels), _summed(right, kept + left.labels)
    # The larger operand orders the summed axes, so that it need not be copied to merge them.
    larger = left if left.array.size >= right.array.size else right
    inner = "".join([label for label in larger.labels if label not in kept])
    rows = "".join([label for label in left.labels if label not in right.labels])
    columns = "".join([label for label in right.labels if label not in left.labels])
    if not inner:
        return _contracted_at_once((left, right), kept)
    batch = "".join([label for label in kept if label in left.labels and label in right.labels])
    if not (rows or columns):
        dtype = common_dtype(left.array, right.array)
        a, b = (cast(_arranged(term, batch + inner), dtype) for term in (left, right))
        return _Term(sum_of_products(a, b, len(batch)), batch)
    if rows and columns and kept.index(columns[0]) < kept.index(rows[0]):
        left, right, rows, columns = right, left, columns, rows
    a, b = _as_matrices(left, batch, rows, inner), _as_matrices(right, batch, inner, columns)
    product = multiply("einsum", a, b)
    labels = batch + rows + columns
    if len(rows) != 1 or len(columns) != 1:
        extents = dict(
            zip(left.labels + right.labels, left.array.shape + right.array.shape, strict=True)
        )
        product = _views.reshaped(product, [extents[label] for label in labels])
    return _Term(product, labels)


def _converted(x: Array, dtype: DType, casting: str) -> Array:
    check_casting("einsum", x.dtype, dtype, casting)
    if x.dtype.kind == "c" and dtype.kind not in "bc":
        warn(
            f"einsum: casting to {dtype} discards the imaginary parts", np.exceptions.ComplexWarning
        )
        x = _views.complex_part(x, imaginary=False)
    return cast(x, dtype)


def _in_order(x: Array, given: str | None, operands: Sequence[Array]) -> Array:
    order = "K" if given is None else str(given).upper()
    if order not in ("C", "F", "A", "K"):
        raise ValueError(f"einsum: order must be one of 'C', 'F', 'A' or 'K', not {given!r}")
    if order == "F" or (order == "A" and all(_views.is_contiguous(y.T) for y in operands)):
        return _views.contiguous(x.T).T
    return x if order == "K" else _views.contiguous(x)


@function
def einsum(
    *operands: Any,
    out: Array | None = None,
    optimize: Any = False,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    casting: str = "safe",
) -> Array:
    """Sums products over the axes whose subscripts the output lacks. Does not wait.

    Takes a string and the operands, or each operand followed by a list of integers. One operand
    with nothing to sum gives a view. Operands are contracted in a cheap order, which is cached,
    even if `optimize` is false; `optimize` can ask for the "optimal" one or give an `einsum_path`.

    >>> einsum("ij,j", asarray([[1, 2], [3, 4]]), asarray([1, 1])).tolist()
    [3, 7]
    """
    subscripts, given = split_arguments(operands)
    arrays = as_arrays("einsum", *given)
    equation, steps = plan(subscripts, tuple([x.shape for x in arrays]), read_strategy(optimize))
    outs = [out] if isinstance(out, Array | np.ndarray) else []
    is_view = len(arrays) == 1 and out is None and set(equation.inputs[0]) == set(equation.output)
    if dtype is not None and is_view and not can_cast(arrays[0].dtype, as_dtype(dtype), casting):
        deprecated("2.6", "einsum ignored `dtype`, since its result is a view; call astype on that")
        dtype = None
    if dtype is not None:
        result_dtype = as_dtype(dtype)
    else:
        result_dtype = common_dtype(*arrays, *[x for x in outs if type(x) is Array])
    if dtype is not None or casting != "safe":
        arrays = [_converted(x, result_dtype, casting) for x in arrays]
    # One matrix product keeps its own sums in float32, and is quicker from 16-bit operands.
    working = computing_dtype(result_dtype) if len(steps) > 1 else result_dtype
    terms = [
        _labelled(cast(cast(x, result_dtype), working), labels)
        for x, labels in zip(arrays, equation.inputs, strict=True)
    ]
    for step in steps:
        taken = [terms[place] for place in step.places]
        terms = [term for place, term in enumerate(terms) if place not in step.places]
        if len(taken) == 2:
            terms.append(_contracted_pair(taken[0], taken[1], step.result))
        else:
            terms.append(_contracted_at_once(taken, step.result))
    result = _in_order(cast(_arranged(terms[0], equation.output), result_dtype), order, arrays)
    for target in outs:
        result = _converted(result, target.dtype, casting)
    # NumPy's scalar is never a view.
    return deliver("einsum", result if result.ndim else result[()], out)


@function
def einsum_path(*operands: Any, optimize: Any = "greedy") -> tuple[list[Any], str]:
    """NumPy's order of contraction for these shapes, for the `optimize` of `einsum`, and a report.

    Reads no element.

    >>> einsum_path("ij,jk,k", ones((9, 9)), ones((9, 9)), ones(9))[0]
    ['einsum_path', (1, 2), (0, 1)]
    """
    subscripts, given = split_arguments(operands)
    blanks = [np.broadcast_to(0, np.shape(x)) for x in given]
    return np.einsum_path(subscripts, *blanks, optimize=optimize)
