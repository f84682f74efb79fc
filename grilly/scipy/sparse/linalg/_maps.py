"""A solver's operands: where it runs, and its products with vectors."""

import functools
import math
from typing import Any

import numpy as np
import scipy.sparse.linalg
from scipy.sparse import issparse

import grilly.array as xp
from grilly._native import Array
from grilly._ops.krylov.placement import solves_on_host
from grilly._runtime import _device, _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly.array._common._on_host import mapped
from grilly.scipy._on_host import call_scipys, lowered
from grilly.scipy.sparse.linalg._operator import (
    Derived,
    Foreign,
    Matrix,
    aslinearoperator,
)

# BLAS takes this many entries of a dense matrix in the time of one of a sparse matrix, roughly.
_DENSE_ENTRIES_PER_STEP = 4


def is_dense(A: Any) -> bool:
    return type(A) is Array or isinstance(A, np.ndarray)


def _matrices(operand: Any) -> list[Any]:
    if isinstance(operand, Derived):
        return [it for inner in operand.args for it in _matrices(inner)]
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


def _for_scipy(value: Any) -> Any:
    """An operator that SciPy's solver can call with no more in between than it must have."""
    if isinstance(value, Foreign):
        return value.args[0]
    if isinstance(value, Matrix):
        A = lowered(value.A) if issparse(value.A) else xp.asnumpy(value.A)
        return scipy.sparse.linalg.aslinearoperator(A)
    is_theirs = isinstance(value, scipy.sparse.linalg.LinearOperator)
    return aslinearoperator(value) if hasattr(value, "matvec") and not is_theirs else value


def with_scipys(name: str, device: Device, *arguments: Any, **options: Any) -> Any:
    """Runs SciPy's solver. The program's own functions still get Grilly arrays."""
    if callback := options.get("callback"):
        options["callback"] = lambda x: callback(xp.array(x, device=device) if np.ndim(x) else x)
    arguments, options = mapped(_for_scipy, (arguments, options))
    return call_scipys(getattr(scipy.sparse.linalg, name), arguments, options | {"device": device})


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
    return math.sqrt(float(xp.vdot(x, x).real))


class Map:
    """The product of an operator, or of its adjoint, with contiguous vectors of one dtype.

    A matrix is brought into the quickest form once. The result may be the operand, or the user's.
    """

    def __init__(self, operator: Any, dtype: DType, *, adjoint: bool = False) -> None:
        self.is_of_matrices: bool = operator._is_of_matrices
        self._operator, self._dtype, self._adjoint = operator, dtype, adjoint

    @functools.cached_property
    def _multiply(self) -> Any:
        operator = self._operator
        if isinstance(operator, Matrix):
            return (
                (operator.H if self._adjoint else operator)._for_solving(self._dtype).A.__matmul__
            )
        operator = operator._for_solving(self._dtype)
        return operator.rmatvec if self._adjoint else operator.matvec

    def __call__(self, x: Array) -> Array:
        # NumPy would download all that a view belongs to.
        result = self._multiply(x if self.is_of_matrices or x.base is None else x.copy())
        if result.dtype != self._dtype or result.device is not x.device:
            result = xp.asarray(result.astype(self._dtype, casting="same_kind"), device=x.device)
        return _views.contiguous(result)


def numpys_generator(rng: Any) -> Any:
    """What SciPy takes for `rng`, which may be a generator of ours."""
    if isinstance(rng, xp.random.Generator | xp.random.RandomState):
        return np.random.default_rng(int(xp.random.default_rng(rng).integers(2**63)))
    return rng
