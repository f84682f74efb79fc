"""Norms of sparse matrices."""

import numbers
from typing import Any

import numpy as np
from scipy.sparse import issparse

import grilly.array as xp
from grilly.scipy._function import function
from grilly.scipy.sparse._classes import csr_array
from grilly.scipy.sparse.linalg._svds import svds


def _axes(axis: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    if axis is None:
        return tuple(range(len(shape)))
    if not isinstance(axis, tuple):
        if isinstance(axis, list) or axis != int(axis):
            raise TypeError(f"norm: axis must be None, an integer or a tuple, and not {axis!r}")
        axis = (int(axis),)
    if len(axis) not in (1, 2) or not all(-len(shape) <= it < len(shape) for it in axis):
        raise ValueError(f"norm: Invalid axis {axis} for an array with shape {shape}")
    axes = tuple(it % len(shape) for it in axis)
    if len(set(axes)) < len(axes):
        raise ValueError(f"norm: Duplicate axes given: {axis}")
    return axes


def _sizes(x: Any) -> Any:
    """The absolute values, in float64 unless they are complex, and with no duplicates."""
    x = csr_array(x, dtype=x.dtype if x.dtype.kind == "c" else np.float64, copy=True)
    x.sum_duplicates()
    return abs(x)


def _of_matrix(x: Any, ord: Any, axes: tuple[int, ...]) -> Any:
    if ord == 2:
        return svds(x, k=1, return_singular_vectors=False, rng=0)[0]
    if ord == -2:
        raise NotImplementedError("norm: the order -2 of a sparse matrix")
    if ord not in (1, -1, np.inf, -np.inf):
        raise ValueError(f"norm: Invalid norm order for matrices: {ord!r}")
    sums = _sizes(x).sum(axis=axes[abs(ord) != 1])
    return sums.max() if ord > 0 else sums.min()


def _of_vectors(x: Any, ord: Any, axis: int) -> Any:
    if not isinstance(ord, numbers.Real):
        raise ValueError(f"norm: Invalid norm order for vectors: {ord!r}")
    sizes = _sizes(x)
    if ord == 0:
        return sizes.count_nonzero(axis=axis)
    if ord in (np.inf, -np.inf):
        extremes = sizes.max(axis=axis) if ord == np.inf else sizes.min(axis=axis)
        return (extremes.toarray() if issparse(extremes) else extremes).ravel()
    if ord == 1:
        return sizes.sum(axis=axis).ravel()
    sums = sizes.power(ord).sum(axis=axis)
    return xp.sqrt(sums).ravel() if ord == 2 else sums ** (1 / float(ord))


@function
def norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    """As `numpy.linalg.norm`, for a sparse array or matrix."""
    if not issparse(x):
        raise TypeError("norm: input is not sparse; use numpy.linalg.norm")
    axes = _axes(axis, x.shape)
    if ord in (None, "fro", "f") and (axis is None or len(axes) == 2):
        x = csr_array(x, copy=True)
        x.sum_duplicates()
        return xp.linalg.norm(x.data)
    if len(axes) == 2:
        return _of_matrix(x, ord, axes)
    return _of_vectors(x, 2 if ord is None else ord, axes[0])
