"""The ufuncs that contract an axis: `matmul`, `vecdot`, `matvec` and `vecmat`."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.exceptions import AxisError

from grilly._native import Array
from grilly._runtime import _views
from grilly.array._common._arguments import DTypeLike, integers_of
from grilly.array._common._conversion import as_arrays
from grilly.array._common._function import Operand, planned
from grilly.array._manipulation._shapes import moveaxis
from grilly.array._products._matmul import matmul as _matmul, multiply, vecdot as _vecdot
from grilly.array._ufuncs import _calling
from grilly.array._ufuncs._catalogue import conj
from grilly.array._ufuncs._ufunc import ufunc

__all__ = ["matmul", "matvec", "vecdot", "vecmat"]

# NumPy's own default for an argument that is not given.
_ABSENT = vars(np)["_NoValue"]


class _Product(ufunc[Array]):
    """`core_ranks` counts the last axes of each operand that one product uses, at most."""

    __module__ = "grilly.array"

    def __init__(
        self, name: str, compute: Callable[..., Array], signature: str, core_ranks: tuple[int, int]
    ) -> None:
        # All four have the loops of matmul, and NumPy 2.1 has neither matvec nor vecmat.
        super().__init__(np.matmul, compute, compute.__doc__)
        self.__name__ = self.__qualname__ = name
        self.signature = signature
        self._core_ranks = core_ranks

    def _core_axes(
        self, axes: Any, operands: Sequence[Array], keepdims: bool
    ) -> list[tuple[int, ...]]:
        ranks = [min(rank, x.ndim) for rank, x in zip(self._core_ranks, operands, strict=True)]
        ranks.append(1 if keepdims else sum(ranks) - 2)
        if not isinstance(axes, list):
            raise TypeError(f"{self.__name__}: axes must be a list, not {type(axes).__name__}")
        listed = [integers_of(entry) for entry in axes]
        listed += [(-1,) if keepdims else ()] * (len(listed) == 2)
        if [len(entry) for entry in listed] != ranks:
            raise AxisError(f"{self.__name__}: axes {axes} do not fit {self.signature}")
        return listed

    def _multiply(self, operands: list[Array], axes: Any, keepdims: bool) -> Array:
        if axes is None:
            return self._compute(*operands)
        *taken, given = self._core_axes(axes, operands, keepdims)
        pairs = zip(operands, taken, strict=True)
        product = self._compute(*[moveaxis(x, own, range(-len(own), 0)) for x, own in pairs])
        product = product[..., None] if keepdims else product
        return moveaxis(product, range(-len(given), 0), given) if given else product

    def _call(  # type: ignore[override]
        self,
        arguments: tuple[Any, ...],
        *,
        out: Any = None,
        axes: Any = _ABSENT,
        axis: Any = _ABSENT,
        keepdims: bool = False,
        casting: str = "same_kind",
        order: str | None = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
        signature: Any = None,
    ) -> Any:
        name = self.__name__
        axes = None if axes is _ABSENT else axes
        if not isinstance(keepdims, bool | np.bool_):
            raise TypeError(f"{name}: keepdims must be a bool, not {type(keepdims).__name__}")
        if axis is not _ABSENT or keepdims:
            if self._core_ranks != (1, 1) or (axis is not _ABSENT and axes is not None):
                raise TypeError(f"{name}: axis and keepdims are for vecdot, and axis excludes axes")
            if axes is None:
                axes = [-1 if axis is _ABSENT else operator.index(axis)] * (2 + bool(keepdims))
        (out,) = _calling.outputs_of(name, 1, arguments[2:], out)
        operands = as_arrays(name, *_calling.as_operands(name, arguments[:2], [out]))
        operands = _calling.in_chosen_loop(np.matmul, operands, dtype, signature, casting)
        product = self._multiply(operands, axes, keepdims)
        # Only the leading axes broadcast to `out`.
        own = min(sum(self._core_ranks) - 2, product.ndim)
        if out is not None and own and out.shape[-own:] != product.shape[-own:]:
            raise ValueError(f"{name}: out has shape {out.shape}, not {product.shape}")
        if out is None:
            product = _views.contiguous(product)
        return _calling.finish(name, product, out, None, casting, order)


def _matrix_and_vector(name: str, matrix: Array, vector: Array, summed_axis: int) -> None:
    if matrix.ndim < 2 or vector.ndim < 1 or matrix.shape[summed_axis] != vector.shape[-1]:
        raise ValueError(
            f"{name}: a matrix of shape {matrix.shape} and a vector of {vector.shape} do not fit"
        )


@planned
def _matvec(x1: Operand, x2: Operand, /) -> Array:
    """The products of the matrices `x1` and the vectors `x2`, broadcast over leading axes."""
    matrix, vector = x1, x2
    _matrix_and_vector("matvec", matrix, vector, -1)
    return multiply("matvec", matrix, vector[..., None])[..., 0]


@planned
def _vecmat(x1: Operand, x2: Operand, /) -> Array:
    """The products of the vectors `x1`, conjugated, and the matrices `x2`, as in `matvec`."""
    vector, matrix = x1, x2
    _matrix_and_vector("vecmat", matrix, vector, -2)
    vector = conj(vector) if vector.dtype.kind == "c" else vector
    return multiply("vecmat", vector[..., None, :], matrix)[..., 0, :]


matmul = _Product("matmul", _matmul, "(n?,k),(k,m?)->(n?,m?)", (2, 2))
vecdot = _Product("vecdot", _vecdot, "(n),(n)->()", (1, 1))
matvec = _Product("matvec", _matvec, "(m,n),(n)->(m)", (2, 1))
vecmat = _Product("vecmat", _vecmat, "(n),(n,m)->(m)", (1, 2))
