"""A solver's operands: where it runs, and its products with vectors."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse.linalg

import grilly.array as xp
from grilly._native import Array
from grilly._ops.krylov.placement import solves_on_host
from grilly._runtime import _device, _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly.scipy._on_host import call_scipys
from grilly.scipy.sparse._classes import issparse
from grilly.scipy.sparse.linalg._operator import (
    Foreign,
    LinearOperator,
    Matrix,
    aslinearoperator,
    conjugated,
)

# BLAS takes this many entries of a dense matrix in the time of one of a sparse matrix, roughly.
_DENSE_ENTRIES_PER_STEP = 4


def is_dense(A: Any) -> bool:
    return type(A) is Array or isinstance(A, np.ndarray)


def _matrices(operand: Any) -> list[Any]:
    if isinstance(operand, LinearOperator):
        return [it for inner in getattr(operand, "args", ()) for it in _matrices(inner)]
    return [operand] if issparse(operand) or is_dense(operand) else []


def device_of(*operands: Any) -> Device:
    """That of the first array or matrix of ours among them, or else the default."""
    devices = (getattr(it, "device", None) for each in operands for it in _matrices(each))
    return _device.resolve(next((it for it in devices if isinstance(it, Device)), None))


def belongs_to_scipy(device: Device, A: Any, *others: Any) -> bool:
    """Whether SciPy's own solver is the one to run, for this operator and these other operands."""
    if not hasattr(A, "shape"):
        return False
    matrices = [it for each in (A, *others) for it in _matrices(each)]
    steps = sum(it.nnz if issparse(it) else it.size // _DENSE_ENTRIES_PER_STEP for it in matrices)
    return solves_on_host(device, max(A.shape, default=0), steps) or 0 in A.shape


def with_scipys(name: str, device: Device, *arguments: Any, **options: Any) -> Any:
    """Runs SciPy's solver. The program's own functions still get Grilly arrays."""

    def plain(value: Any) -> Any:
        if isinstance(value, Matrix | Foreign) and len(value.shape) == 2:
            inner = value.args[0]
            return inner if isinstance(value, Foreign) else _Unwrapped(inner)
        is_duck = hasattr(value, "matvec") and not isinstance(
            value, scipy.sparse.linalg.LinearOperator
        )
        return aslinearoperator(value) if is_duck else value

    def solve(*given: Any, **named: Any) -> Any:
        return getattr(scipy.sparse.linalg, name)(
            *map(_rewrapped, given), **{key: _rewrapped(it) for key, it in named.items()}
        )

    if callback := options.get("callback"):
        options["callback"] = lambda x: callback(xp.asarray(x, device=device) if x.ndim else x)
    options = {key: plain(value) for key, value in options.items()}
    return call_scipys(solve, tuple(map(plain, arguments)), options | {"device": device})


class _Unwrapped(NamedTuple):
    """The matrix of an operator, on its way to the host."""

    matrix: Any


def _rewrapped(value: Any) -> Any:
    is_matrix = isinstance(value, _Unwrapped)
    return scipy.sparse.linalg.aslinearoperator(value.matrix) if is_matrix else value


def as_operator(A: Any, device: Device) -> Any:
    """`aslinearoperator`, for one matrix on that device."""
    A = aslinearoperator(xp.asarray(A, device=device) if is_dense(A) else A)
    if len(A.shape) != 2:
        raise ValueError(f"the operator has the shape {A.shape}; expected 2-D")
    return A


def inexact(*dtypes: Any) -> DType:
    """What a solver computes in. All but single and double precision count as float64."""
    known = [np.dtype(it) for it in dtypes]
    wide = {"c": np.complex128}
    return np.result_type(*[it if it.char in "fdFD" else wide.get(it.kind, float) for it in known])


def vector_norm(x: Array) -> float:
    """Waits."""
    return float(xp.vdot(x, x).real) ** 0.5


class Map:
    """The product of an operator, or of its adjoint, with contiguous vectors of one dtype.

    A matrix is brought into the quickest form once. The result may be the operand, or the user's.
    """

    def __init__(self, operator: Any, dtype: DType, *, adjoint: bool = False) -> None:
        self.is_of_matrices: bool = operator._is_of_matrices
        self._operator, self._dtype, self._adjoint = operator, dtype, adjoint

    @functools.cached_property
    def _multiply(self) -> Callable[[Array], Any]:
        operator = self._operator
        if not isinstance(operator, Matrix):
            return operator.rmatvec if self._adjoint else operator.matvec  # type: ignore[no-any-return]
        A = conjugated(operator.A.T) if self._adjoint else operator.A
        if issparse(A):
            A = A.tocsr()
        else:
            A = xp.asarray(
                A, self._dtype if np.can_cast(A.dtype, self._dtype) else inexact(A.dtype)
            )
        return A.__matmul__  # type: ignore[no-any-return]

    def __call__(self, x: Array) -> Array:
        # NumPy would download all that a view belongs to.
        result = self._multiply(x if self.is_of_matrices or x.base is None else x.copy())
        if (
            type(result) is not Array
            or result.dtype != self._dtype
            or result.device is not x.device
        ):
            result = xp.asarray(result.astype(self._dtype, casting="same_kind"), device=x.device)
        return _views.contiguous(result)


def numpys_generator(rng: Any) -> Any:
    """What SciPy takes for `rng`, which may be a generator of ours."""
    if isinstance(rng, xp.random.Generator | xp.random.RandomState):
        return np.random.default_rng(int(xp.random.default_rng(rng).integers(2**63)))
    return rng
