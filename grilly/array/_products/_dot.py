"""NumPy's products of two arrays. None waits for the device."""

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike, axis_of, broadcast_shape, common_dtype
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._deprecations import deprecated
from grilly.array._common._function import Operand, Out, Reduced, function, with_shortcut
from grilly.array._common._operands import flat, with_ndim
from grilly.array._common._out import deliver
from grilly.array._manipulation._joining import stack
from grilly.array._manipulation._shapes import moveaxis
from grilly.array._products._matmul import multiply, tensordot
from grilly.array._ufuncs._catalogue import conj


def _contract(name: str, a: Array, b: Array, b_axis: int) -> Array:
    """Sums over the last axis of `a` and one of `b`."""
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    if a.shape[-1] != b.shape[b_axis]:
        raise ValueError(f"{name}: shapes {a.shape} and {b.shape} not aligned")
    if b.ndim == 1 or (b.ndim, b_axis) == (2, 0):
        return multiply(name, a, b)
    return tensordot(a, b, ([-1], [b_axis]))


@with_shortcut(_native.small_product)
@function
def dot(a: Operand, b: Operand, out: Array | None = None) -> Array:
    """The sums of products over the last axis of `a` and the last but one, or only, axis of `b`.

    For vectors and matrices this is `matmul`; with a scalar, `multiply`.

    >>> dot(asarray([1, 2]), asarray([3, 4])).item()
    11
    """
    product = _native.as_scalar(_contract("dot", a, b, max(b.ndim - 2, 0)))
    if a.ndim > 1 and b.ndim > 2:
        deprecated(
            "2.6",
            "numpy.dot received arrays with a.ndim >= 2 and b.ndim > 2, which is deprecated; use"
            " matmul for stacks of matrices, or tensordot(a, b, (-1, -2)) for this result",
        )
    if out is None:
        return product
    if type(out) is Array and (out.dtype, out.shape) != (product.dtype, product.shape):
        raise ValueError(
            f"dot: out must be {product.dtype} of shape {product.shape}, not {out.dtype} of"
            f" shape {out.shape}"
        )
    if type(out) is Array and a.ndim and b.ndim and not _views.is_contiguous(out):
        raise ValueError("dot: out must be in C order; matmul takes any")
    return deliver("dot", product, out)


@function
def vdot(a: Operand, b: Operand, /) -> Reduced:
    """The dot product of both arrays flattened, with `a` conjugated."""
    a, b = flat(a), flat(b)
    return _contract("vdot", conj(a) if a.dtype.kind == "c" else a, b, 0)


@function
def inner(a: Operand, b: Operand, /) -> Reduced:
    """The sums of products over the last axis of each array. Nothing is conjugated."""
    return _contract("inner", a, b, -1)


@function
def outer(a: ArrayLike, b: ArrayLike, out: Out = None) -> Array:
    """The matrix of each element of `a` times each of `b`, both flattened."""
    # Loops call this with ever new lengths, and `Operand` would take as long as the product.
    if not (type(a) is Array and type(b) is Array):
        a, b = as_arrays("outer", a, b)
    return flat(a)[:, None] * flat(b)


@function
def kron(a: Operand, b: Operand) -> Array:
    """The Kronecker product: blocks of `b`, each times an element of `a`.

    >>> kron(asarray([1, 10]), asarray([1, 2])).tolist()
    [1, 2, 10, 20]
    """
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    ndim = max(a.ndim, b.ndim)
    a, b = with_ndim(a, ndim), with_ndim(b, ndim)
    blocks = a[(slice(None), None) * ndim] * b[(None, slice(None)) * ndim]
    return _views.reshaped(blocks, [m * n for m, n in zip(a.shape, b.shape, strict=True)])


def _cross_part(a: Array, b: Array, i: int, j: int) -> Array:
    """`a[i] * b[j] - a[j] * b[i]`, without the terms that a vector of two lacks."""
    if i >= a.shape[-1] or j >= b.shape[-1]:
        return -(a[..., j] * b[..., i])
    if j >= a.shape[-1] or i >= b.shape[-1]:
        return a[..., i] * b[..., j]
    return a[..., i] * b[..., j] - a[..., j] * b[..., i]


@function
def cross(
    a: Operand,
    b: Operand,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    """The cross products of vectors along `axisa` and `axisb`, laid along `axisc`.

    `axis` sets all three. A vector of two lies in the plane; two such give the z component alone.
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("cross: Input arrays must be at least 1-dimensional")
    a, b = (moveaxis(x, axis_of("cross", at, x.ndim), -1) for x, at in ((a, axisa), (b, axisb)))
    if not {a.shape[-1], b.shape[-1]} <= {2, 3}:
        raise ValueError(f"cross: needs vectors of 2 or 3, not of {a.shape[-1]} and {b.shape[-1]}")
    if 2 in (a.shape[-1], b.shape[-1]):
        deprecated("2.0", "Arrays of 2-dimensional vectors are deprecated; give cross vectors of 3")
    ndim = len(broadcast_shape("cross", a.shape[:-1], b.shape[:-1])) + 1
    dtype = common_dtype(a, b)
    if dtype == _dtypes.bool_:
        raise TypeError("cross is not defined for bool")
    a, b = (cast(x, _dtypes.computing_dtype(dtype)) for x in (a, b))
    if a.shape[-1] == b.shape[-1] == 2:
        return cast(_cross_part(a, b, 0, 1), dtype)
    parts = [cast(_cross_part(a, b, i, j), dtype) for i, j in ((1, 2), (2, 0), (0, 1))]
    return stack(parts, axis_of("cross", axisc, ndim))
