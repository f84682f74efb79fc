"""Hermitian eigenproblems and singular value decompositions of any size. Nothing here waits."""

import math

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.linalg import condense, jacobi, tridiagonal
from grilly._ops.linalg.blocking import working_copy
from grilly._ops.linalg.qr import qr
from grilly._ops.linalg.stacks import adjoint, from_lower_triangles
from grilly._ops.product.matmul import matmul
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views

_maximum, _minimum, _where = (OPERATIONS[name] for name in ("maximum", "minimum", "where"))
# No element of a normalised matrix has this modulus.
_ELEMENT_BOUND = 6.0


def _real(x: Array) -> Array:
    return _views.complex_part(x, imaginary=False) if x.dtype.kind == "c" else x


def _normalised(a: Array) -> tuple[Array, Array]:
    """The matrices with their largest elements near one, and a column of the powers of two that
    undo that. A matrix that is not finite becomes zeros, and its factor NaN.
    """
    sizes = abs(_real(a))
    if a.dtype.kind == "c":
        sizes = _maximum(sizes, abs(_views.complex_part(a, imaginary=True)))
    real = sizes.dtype
    largest = reduce_on_device("maximum", sizes, (1, 2), (a.shape[0], 1, 1), real)
    finite = largest < math.inf
    limits = np.finfo(real)
    integer = _dtypes.int32 if real.itemsize == 4 else _dtypes.int64
    bits = _native.view(largest, largest.shape, largest._strides, dtype=integer)
    # Both the factor and its reciprocal must be normal numbers.
    field = _minimum(_maximum(bits >> limits.nmant, 1), 2 * limits.maxexp - 3)
    factor = _native.view(field << limits.nmant, bits.shape, bits._strides, dtype=real)
    return _where(finite, a * (1.0 / factor), 0), _where(finite, factor, math.nan)[:, 0]


def eigh(a: Array, with_vectors: bool) -> tuple[Array, Array | None]:
    """Ascending eigenvalues and their vectors, from the lower triangles. NaN if not finite."""
    if jacobi.fits(a):
        return jacobi.eigh(a, with_vectors)
    size = a.shape[1]
    a, factor = _normalised(from_lower_triangles(a))
    diagonal, off_diagonal, q = condense.tridiagonalise(a)
    values, vectors = tridiagonal.eigh(
        diagonal, off_diagonal, size, _ELEMENT_BOUND * size, with_vectors
    )
    if vectors is not None:
        vectors = _where(factor[:, None] > 0, q.times(vectors), math.nan)
    return values * factor, vectors


def _square_svd(a: Array, with_vectors: bool) -> tuple[Array, tuple[Array, Array] | None]:
    """Golub and Kahan's tridiagonal matrix, with the elements of the bidiagonal form beside a zero
    diagonal, has eigenvalues s and -s, and eigenvectors that interleave v and u.
    """
    batch, size, _ = a.shape
    elements, left, right = condense.bidiagonalise(a)
    values, vectors = tridiagonal.eigh(
        None, elements, 2 * size, _ELEMENT_BOUND * size, with_vectors
    )
    values = _maximum(values[:, : size - 1 : -1], 0)
    if vectors is None:
        return values, None
    # The vectors of s and -s mix by about eps / s, which spoils the orthogonality of u and of v.
    # QR in descending order of s restores it, and changes the product U S V' by only eps.
    halves = _views.allocate(a, (2, batch, size, size), values.dtype)
    for parity in range(2):
        halves[parity] = vectors[:, parity::2, : size - 1 : -1]
    q, r = qr(_views.reshaped(halves, (2 * batch, size, size)), False)
    batch_stride, row_stride, column_stride = r._strides
    pivots = _native.view(r, (2 * batch, 1, size), (batch_stride, 0, row_stride + column_stride))
    q = _where(pivots < 0, -q, q)
    return values, (left.times(q[batch:]), adjoint(right.times(q[:batch])))


def _tall_svd(a: Array, u_columns: int) -> tuple[Array, tuple[Array, Array] | None]:
    columns = a.shape[2]
    q, r = qr(a, u_columns > columns)
    values, vectors = svd(r[:, :columns], min(u_columns, columns))
    if vectors is None:
        return values, None
    u, vh = vectors
    u = matmul(q[:, :, :columns], u)
    if u_columns == columns:
        return values, (u, vh)
    q[:, :, :columns] = u
    return values, (q, vh)


def svd(a: Array, u_columns: int) -> tuple[Array, tuple[Array, Array] | None]:
    """Descending singular values of matrices that are not wide, NaN if they are not finite, and
    U and Vh unless `u_columns` is zero. Else that is the count of either rows or columns.
    """
    if jacobi.fits(a):
        return jacobi.svd(a, u_columns)
    a, factor = _normalised(a)
    is_square = a.shape[1] == a.shape[2]
    values, vectors = _square_svd(a, u_columns > 0) if is_square else _tall_svd(a, u_columns)
    return values * factor, vectors


def tridiagonal_eigh(bands: Array, with_vectors: bool) -> tuple[Array, Array | None]:
    """As `eigh`. Each of `bands` is a real diagonal, and an off-diagonal that ends with a zero."""
    bands, factor = _normalised(bands)
    diagonal, off_diagonal = (working_copy(bands[:, row]) for row in range(2))
    values, vectors = tridiagonal.eigh(
        diagonal, off_diagonal, bands.shape[2], 3 * _ELEMENT_BOUND, with_vectors
    )
    if vectors is not None:
        vectors = _where(factor[:, None] > 0, vectors, math.nan)
    return values * factor, vectors
