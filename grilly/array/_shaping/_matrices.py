"""Matrices with a pattern. None of these waits for the device."""

import operator

from grilly import _device, _dtypes, _views
from grilly._device import Device
from grilly._native import Array
from grilly.array._arguments import ArrayLike, DTypeLike, default_float, dtype_or
from grilly.array._conversion import as_array, cast
from grilly.array._creation import eye, ones, tril, zeros
from grilly.array._cumulative import cumulative_prod
from grilly.array._operands import flat
from grilly.array._products._trace import diagonal_view

__all__ = ["diag", "diagflat", "identity", "tri", "vander"]


def device_like(like: ArrayLike | None) -> Device:
    return like.device if type(like) is Array else _device.resolve(None)


def identity(n: int, dtype: DTypeLike | None = None, *, like: ArrayLike | None = None) -> Array:
    """The identity matrix of side `n`, on the device of `like`."""
    return eye(n, dtype=dtype, device=device_like(like))


def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    like: ArrayLike | None = None,
) -> Array:
    """An `N` by `M` matrix with ones on and below diagonal `k`, and zeros above."""
    device = device_like(like)
    shape = max(N, 0), max(N if M is None else M, 0)
    return tril(ones(shape, dtype_or(dtype, default_float(device)), device=device), k)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """A new square matrix with `v`, flattened, on diagonal `k`, and zeros elsewhere."""
    x = flat(as_array(v))
    side = x.size + abs(operator.index(k))
    result = zeros((side, side), x.dtype, device=x.device)
    diagonal_view("diagflat", result, k, writable=True)[...] = x
    return result


def diag(v: ArrayLike, k: int = 0) -> Array:
    """`diagflat` of a vector, or a read-only view of diagonal `k` of a matrix.

    >>> diag(asarray([1, 2])).tolist()
    [[1, 0], [0, 2]]
    """
    x = as_array(v)
    if x.ndim not in (1, 2):
        raise ValueError(f"diag: needs one or two dimensions, not shape {x.shape}")
    return diagflat(x, k) if x.ndim == 1 else diagonal_view("diag", x, k)


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """The matrix whose columns are the powers of `x` from `N - 1` down to 0, or `increasing`."""
    x = as_array(x)
    if x.ndim != 1:
        raise ValueError(f"vander: needs one dimension, not shape {x.shape}")
    if (columns := x.size if N is None else operator.index(N)) < 0:
        raise ValueError(f"vander: the number of columns, {columns}, is negative")
    reachable = x.device._has_float64 or _dtypes.needs_float64(x.dtype)
    dtype = _dtypes.within_reach(_dtypes.promote([x.dtype, _dtypes.int64]), reachable)
    if columns <= 1:
        return ones((x.size, columns), dtype, device=x.device)
    factors = _views.broadcast(cast(x, dtype)[:, None], (x.size, columns - 1))
    powers = cumulative_prod(factors, axis=1, include_initial=True)
    return powers if increasing else powers[:, ::-1].copy()
